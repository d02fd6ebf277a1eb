//! `compare_versions`: the reader's pages that differ between two versions, and as many of the differences as fit.

use std::collections::BTreeMap;
use std::sync::Arc;

use scopewell_gate::Failure;
use scopewell_page::Page;
use scopewell_scope::{Access, PagePath, Selector};
use scopewell_search::{OpenScope, PageEntry};
use similar::{Algorithm, TextDiff};

use super::{Arguments, DATA_BUDGET, Reading};

const MAX_PAGES_DIFFED: usize = 12;
/// Comparing takes quadratic time at worst.
const MAX_DIFFED_LINES: usize = 4000;

pub(super) fn differences(
    reading: &mut Reading<'_>,
    access: Access<'_>,
    arguments: &Arguments<'_>,
) -> Result<String, Failure> {
    let mut open = |version, language| -> Result<OpenScope, Failure> {
        let selector = Selector { project: arguments.name("project")?, version: arguments.name(version)?, language };
        let selection =
            reading.select(access, &selector, None)?.pop().ok_or_else(|| Failure::invalid("Name a `project`."))?;
        reading.open(selection.scope)
    };
    let new = open("to", arguments.name("language")?)?;
    let old = open("from", Some(new.scope().language().clone()))?;
    let prefix = arguments.text("path").unwrap_or_default().trim_start_matches('/');
    let mut pairs = BTreeMap::<_, (Option<&PageEntry>, Option<&PageEntry>)>::new();
    for page in old.pages(prefix, None, usize::MAX) {
        pairs.entry(&page.path).or_default().0 = Some(page);
    }
    for page in new.pages(prefix, None, usize::MAX) {
        pairs.entry(&page.path).or_default().1 = Some(page);
    }
    // A page's links name its own version, which is no change.
    let (old_mark, new_mark) = (format!("/{}/", old.scope().version()), format!("/{}/", new.scope().version()));
    let as_new = |page: &Page| page.text.replace(&old_mark, &new_mark);
    let mut differing = Vec::new();
    for (path, pair) in pairs {
        let is_same = match pair {
            (Some(before), Some(after)) if before.text_hash == after.text_hash => true,
            (Some(_), Some(_)) => as_new(&*load(&old, path)?) == load(&new, path)?.text,
            _ => false,
        };
        if !is_same {
            differing.push((path, pair));
        }
    }

    let (mut list, mut diffs, mut diffed) = (format!("{} pages differ.\n", differing.len()), String::new(), 0);
    let share = DATA_BUDGET * 2
        / 3
        / differing.iter().filter(|(_, pair)| matches!(pair, (Some(_), Some(_)))).count().clamp(1, MAX_PAGES_DIFFED);
    for (path, pair) in differing {
        if list.len() > DATA_BUDGET / 3 {
            list += "(More are not listed. Give a `path` to see them.)\n";
            break;
        }
        let uri = if pair.1.is_some() { &new } else { &old }.scope().uri(path).to_string();
        let change = match pair {
            (None, _) => "added",
            (_, None) => "removed",
            _ => "changed",
        };
        list += &format!("{change}: {uri}\n");
        if let (Some(_), Some(_)) = pair
            && diffed < MAX_PAGES_DIFFED
            && let (before, after) = (load(&old, path)?, load(&new, path)?)
            && before.text.lines().chain(after.text.lines()).nth(MAX_DIFFED_LINES).is_none()
        {
            let (old_uri, old_text) = (old.scope().uri(path).to_string(), as_new(&before));
            let diff = TextDiff::configure()
                .algorithm(Algorithm::Patience)
                .diff_lines(&old_text, &after.text)
                .unified_diff()
                .context_radius(1)
                .header(&old_uri, &uri)
                .to_string();
            let (shown, rest) = diff.split_at(diff.floor_char_boundary(share));
            diffs.extend(["\n", shown, if rest.is_empty() { "" } else { "\n(The differences go on.)\n" }]);
            diffed += 1;
            reading.event.results.push(old_uri);
        }
        reading.event.results.push(uri);
    }
    Ok(list + &diffs)
}

fn load(open: &OpenScope, listed: &PagePath) -> Result<Arc<Page>, Failure> {
    open.page(listed).map_err(Failure::internal)?.ok_or_else(|| Failure::internal("a listed page is missing"))
}
