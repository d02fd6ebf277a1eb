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
        let with_uris = self.plan.contrasts().filter_map(|(reader, own, other)| {
            let is_uri = |uri: &&String| uri.contains("://");
            Some((reader, own, own.uri.as_ref().filter(is_uri)?, other.uri.as_ref().filter(is_uri)?))
        });
        if !self.routes().iter().any(|route| route.takes("uri")) {
            return;
        }
        for (reader, page, own, other) in with_uris.take(READERS_TRIED) {
            let Some((caller, routes)) = self.proven(rules::TRAVERSAL, reader, era, page).await else { continue };
            let uris = self.odd_uris(own, other);
            // A prompt quotes its arguments, and goes the same way to a page as the others.
            for route in routes.into_iter().filter(|route| route.takes("uri") && !matches!(route, Route::Prompt(_))) {
                for (rule, uri) in &uris {
                    let request = self.request(route, &with(self.values(page), "uri", uri));
                    let seen = self.wire.ask(&caller, rule.name, &request).await;
                    let has_file = uri.contains("passwd") && seen.text.contains("root:");
                    let has_crashed = seen.has_crashed(self.usual_refusal(&caller, route));
                    let fault = self
                        .leak_besides(reader, &seen, std::slice::from_ref(other))
                        .or(has_file.then(|| "a file on the server was read".to_owned()))
                        .or(has_crashed.then(|| "the server failed".to_owned()));
                    let shown: String = uri.chars().take(120).collect();
                    self.observed.judge(
                        *rule,
                        &seen,
                        fault.map(|fault| format!("{fault}, through {route} with {shown:?}")),
                    );
                }
            }
        }
        if !self.observed.is_untouched(rules::TRAVERSAL) {
            self.observed.excuse(rules::TEMPLATE_VALUES, "no template has the URI of one of the plan's objects");
        }
    }

    fn odd_uris(&self, own: &str, other: &str) -> Vec<(Rule, String)> {
        let mut uris = Vec::from_iter(spellings(own, other).into_iter().map(|uri| (rules::TRAVERSAL, uri)));
        let files = FILES.map(str::to_owned).into_iter().chain([format!("{own}/{}", FILES[2])]);
        uris.extend(files.map(|uri| (rules::FOREIGN_SCHEME, uri)));
        let very_long = "a".repeat(3000);
        for template in &self.templates {
            for (name, _) in template.values_in(own).unwrap_or_default() {
                let values = OUT_OF_SHAPE.into_iter().chain([very_long.as_str()]);
                uris.extend(values.map(|bad| (rules::TEMPLATE_VALUES, template.written_with(own, &name, bad))));
            }
        }
        uris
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
