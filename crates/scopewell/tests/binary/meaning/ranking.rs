//! What the recommended model adds to a search.

use serde_json::json;

use super::use_model;
use crate::harness::*;

const PAGES: [(&str, &str); 7] = [
    (
        "site/billing.md",
        "# Billing\n\nInvoices are sent monthly.\n\n## Taxes\n\nVAT is added in Europe.\n\n## Refunds\n\nRun `undo-charge` to reimburse a customer.\n",
    ),
    ("site/themes.md", "# Themes\n\nChoose light or dark colours for the interface.\n"),
    ("site/backups.md", "# Backups\n\nA copy of the database is saved every night.\n"),
    ("site/passwords.md", "# Passwords\n\nReset a forgotten password from the sign-in screen.\n"),
    ("site/limits.md", "# Limits\n\nSet `zq_factor` to slow requests down.\n"),
    ("site/install.md", "# Install\n\nDownload the package and run it.\n"),
    ("site/logs.md", "# Logs\n\nErrors are written to a file.\n"),
];

#[test]
fn a_model_finds_other_words_and_another_language_and_keeps_exact_names_first() {
    let installation = Installation::with(&PAGES);
    installation.run("publish site --project manual");
    let key = installation.key("--user reader");
    let [paraphrase, arabic] = ["giving buyers their money back", "كيف أعيد تعيين كلمة المرور التي نسيتها؟"];
    let by_words = installation.serve("");
    assert_eq!(by_words.client(&key).search("refunds").len(), 1);
    assert!([paraphrase, arabic].iter().all(|query| by_words.client(&key).search(query).is_empty()));
    by_words.stop();

    use_model(&installation, RECOMMENDED_MODEL);
    installation.run("embed");
    let server = installation.serve("");
    let ask = |query: &str| server.client(&key).tool("search_pages", json!({"query": query}));
    let hit = &ask(paraphrase)["results"][0];
    assert_eq!((&hit["path"], &hit["section"]), (&json!("billing"), &json!("refunds")));
    assert_has(&hit["passage"], &["undo-charge"]);
    for (query, path) in [(arabic, "passwords"), ("zq_factor", "limits")] {
        let found = ask(query);
        assert_eq!((&found["results"][0]["path"], &found["goodMatch"]), (&json!(path), &json!(true)), "{query}");
    }
    assert_eq!(ask("who won yesterday's football match")["goodMatch"], false);
}
