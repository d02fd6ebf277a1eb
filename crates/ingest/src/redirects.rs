//! The routes from which a site's configuration sends readers on.

use std::collections::HashMap;

use scopewell_page::Origin;

/// Every page is tried against each.
const MAX_FOLDER_REDIRECTS: usize = 200;
const MAX_HOPS: usize = 3;

scopewell_page::patterns! {
    /// What stands for the rest of a route, in Mintlify, Next.js and Astro.
    REST = r"(?:\A|/)(?::\w+[*+]|\*|\[\.\.\.\w+\])\z";
}

/// All routes are [`Origin::bare_route`]s.
#[derive(Default)]
pub(crate) struct Redirects {
    targets: HashMap<String, String>,
    sources: HashMap<String, Vec<String>>,
    /// Each folder, and the one that its routes move to, if they keep their names. The first that matches counts.
    folders: Vec<(String, Option<String>)>,
}

impl Redirects {
    /// Each pair is a route and where it leads.
    pub(crate) fn new(pairs: impl IntoIterator<Item = (String, String)>) -> Self {
        let folder = |route: &str| REST.is_match(route).then(|| Origin::bare_route(&REST.replace(route, "")));
        let mut redirects = Self::default();
        for (from, to) in pairs {
            let to = to.split(['#', '?']).next().unwrap_or_default();
            match folder(&from) {
                Some(from) if redirects.folders.len() < MAX_FOLDER_REDIRECTS => {
                    redirects.folders.push((from, folder(to)))
                }
                Some(_) => {}
                None => {
                    let (from, to) = (Origin::bare_route(&from), Origin::bare_route(to));
                    redirects.targets.entry(from.clone()).or_insert(to.clone());
                    redirects.sources.entry(to).or_default().push(from);
                }
            }
        }
        redirects
    }

    /// The routes that lead to `route`, the most direct first.
    pub(crate) fn leading_to(&self, route: &str) -> Vec<String> {
        let mut found = vec![Origin::bare_route(route)];
        let mut followed = 0;
        for _ in 0..MAX_HOPS {
            let targets = found.split_at(followed).1.to_vec();
            followed = found.len();
            for target in targets {
                let named = self.sources.get(&target).into_iter().flatten().take(Origin::MAX_ALIASES).cloned();
                let in_folders = self.folders.iter().filter_map(|(from, to)| moved(&target, to.as_ref()?, from));
                for source in named.chain(in_folders) {
                    if found.len() <= Origin::MAX_ALIASES
                        && !found.contains(&source)
                        && self.target_of(&source).as_ref() == Some(&target)
                    {
                        found.push(source);
                    }
                }
            }
        }
        found.split_off(1)
    }

    fn target_of(&self, route: &str) -> Option<String> {
        if let Some(target) = self.targets.get(route) {
            return Some(target.clone());
        }
        let (from, to) = self.folders.iter().find(|(from, _)| Origin::route_under(route, from).is_some())?;
        moved(route, from, to.as_ref()?)
    }
}

fn moved(route: &str, from: &str, to: &str) -> Option<String> {
    Some(Origin::bare_route(&format!("{to}/{}", Origin::route_under(route, from)?)))
}
