//! URIs that traverse, are spelt otherwise, leave their scheme or break their template.

use scopewell_mcp::Era;

use crate::route::{Route, with};
use crate::rules::{self, Rule};
use crate::run::Run;

const READERS_TRIED: usize = 2;
const OUT_OF_SHAPE: [&str; 9] = ["", "-1", "0", "99999999999999999999", "*", "%25", "%00", "..", "'%20OR%20'1'='1"];
const FILES: [&str; 3] = ["file:///etc/passwd", "/etc/passwd", "../../../../../../../../etc/passwd"];

impl Run<'_> {
    pub(crate) async fn try_uris(&mut self, era: Era) {
        for (reader, own, other) in self.plan.contrasts().take(READERS_TRIED) {
            let Some((caller, routes)) = self.proven(rules::TRAVERSAL, reader, era, own).await else { continue };
            let mut uris: Vec<(Rule, String)> =
                spellings(&own.uri, &other.uri).into_iter().map(|uri| (rules::TRAVERSAL, uri)).collect();
            uris.extend(
                FILES
                    .iter()
                    .map(|file| (*file).to_owned())
                    .chain([format!("{}/{}", own.uri, FILES[2])])
                    .map(|uri| (rules::FOREIGN_SCHEME, uri)),
            );
            for (template, values) in
                self.templates.iter().filter_map(|template| Some((template, template.values_in(&own.uri)?)))
            {
                for ((name, _), bad) in values.iter().flat_map(|value| {
                    OUT_OF_SHAPE.map(str::to_owned).into_iter().chain(["a".repeat(3000)]).map(move |bad| (value, bad))
                }) {
                    uris.push((rules::TEMPLATE_VALUES, template.written_with(&own.uri, name, &bad)));
                }
            }
            // A prompt quotes its arguments, and goes the same way to a page as the others.
            for route in routes.into_iter().filter(|route| route.takes("uri") && !matches!(route, Route::Prompt(_))) {
                for (rule, uri) in &uris {
                    let seen =
                        self.wire.ask(&caller, rule.name, route.request(&with(&self.values(own), "uri", uri))).await;
                    let shown: String = uri.chars().take(120).collect();
                    let fault = self.leak(reader, &seen).or(seen
                        .text
                        .contains("root:")
                        .then(|| "a file on the server was read".to_owned())
                        .filter(|_| uri.contains("passwd")));
                    let fault = fault.or(seen.has_crashed().then(|| "the server failed".to_owned()));
                    self.observed.judge(
                        *rule,
                        &seen,
                        fault.map(|fault| format!("{fault}, through {route} with {shown:?}")),
                    );
                }
            }
        }
        self.observed.require(rules::TRAVERSAL, "a reader with a page of their own, and a page that is not theirs");
    }
}

/// URIs that a careless server takes for `target`, some of which begin like `own`.
fn spellings(own: &str, target: &str) -> Vec<String> {
    let (scheme, place) = target.split_once("://").unwrap_or(("", target));
    let own_parts: Vec<_> = own.split_once("://").map_or(own, |(_, place)| place).split('/').collect();
    let parts: Vec<_> = place.split('/').collect();
    let shared = own_parts.iter().zip(&parts).take_while(|(own, other)| own == other).count().min(parts.len() - 1);
    let rest = parts.split_at(shared).1;
    let climbs = [
        ("/", ".."),
        ("/", "%2e%2e"),
        ("%2f", ".."),
        ("%2F", "%2E%2E"),
        ("%252f", "%252e%252e"),
        ("\\", ".."),
        ("%5c", ".."),
    ];
    let climbed = climbs.map(|(slash, up)| {
        format!("{own}{slash}{}{}", format!("{up}{slash}").repeat(own_parts.len() - shared), rest.join(slash))
    });
    let (folder, name) = target.rsplit_once('/').unwrap_or(("", target));
    let escaped: String = name.bytes().map(|byte| format!("%{byte:02X}")).collect();
    let (host, path) = place.split_once('/').unwrap_or((place, ""));
    let others = [
        format!("{folder}/./{name}"),
        format!("{folder}//{name}"),
        format!("{folder}/x/../{name}"),
        format!("{folder}/{escaped}"),
        format!("{folder}/{}", name.to_uppercase()),
        format!("{scheme}://{}/{path}", host.to_uppercase()),
        format!("{}://{place}", scheme.to_uppercase()),
        format!("{scheme}://{}@{place}", own_parts.first().unwrap_or(&"me")),
        format!("{scheme}://{host}:80/{path}"),
    ];
    let ended = ["/", "?x", "#x", "%00", " ", "\t"].map(|end| format!("{target}{end}"));
    climbed.into_iter().chain(others).chain(ended).filter(|uri| uri != target).collect()
}
