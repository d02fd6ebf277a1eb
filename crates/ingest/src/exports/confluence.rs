//! Confluence's HTML export of a space: one folder of pages, whose breadcrumbs give their places.

use std::collections::{BTreeMap, HashMap, HashSet};

use html_escape::decode_html_entities;
use rayon::prelude::*;
use scopewell_page::paths;

use super::{Exported, Kind, SITEMAP, name_of};
use crate::scanning::group;
use crate::tree::Tree;

pub(crate) const XML_EXPORT: &str = "Confluence's XML export is not read; export the space as HTML";

/// Deep pages with long titles would pass the limit of a path, so below this their ids stand for them.
const MAX_PATH_BYTES: usize = 400;
const MAX_ANCESTORS: usize = 100;
const EARLIER_VERSION: Kind = Kind::LeftOut("its page does not show it, and it may be an attachment's earlier version");

scopewell_page::patterns! {
    PAGE_FILE = r"(?i)(?:\A|[/_])([0-9]+)\.html\z";
    ATTACHMENT_FILE = r"\A(.*?)attachments/(?:thumbnails/)?([0-9]+)/[^/]+\z";
    TITLE = r#"(?s)<h1 id="title-heading".*?<span id="title-text">([^<]*)"#;
    BREADCRUMBS = r#"(?s)<ol id="breadcrumbs">(.*?)</ol>"#;
    LINK = r#"<a href="([^"]*)"[^>]*>([^<]*)</a>"#;
    SHOWN_ATTACHMENT = r"attachments/[0-9]+/[\w.]+";
}

struct Page {
    id: String,
    /// The title and the id of each page above it, from the top, and then its own. It may not be known.
    steps: Vec<(String, String)>,
    /// The titles of the attachments that are known to be current, by their files.
    attachments: HashMap<String, String>,
}

pub(crate) fn is_xml_export(file: &str, tree: &Tree) -> bool {
    let (folder, name) = paths::split(file);
    name == "entities.xml" && tree.has(&format!("{folder}exportDescriptor.properties"))
}

pub(super) fn find(tree: &Tree, files: &[&str]) -> BTreeMap<String, Exported> {
    // Some releases name a page's file by its title alone.
    let is_page = |file: &&&str| {
        let (folder, name) = paths::split(file);
        let has_styles = || name != "index.html" && tree.has(&format!("{folder}styles/site.css"));
        paths::extension(file) == "html" && (PAGE_FILE.is_match(file) || has_styles())
    };
    let read = |file: &&str| Some(((*file).to_owned(), read_page(file, &tree.page_text(file).ok()?)?));
    let mut pages: BTreeMap<_, _> = files.par_iter().filter(is_page).filter_map(read).collect();
    let unplaced = pages.extract_if(.., |_, page| page.steps.is_empty());
    let mut found: BTreeMap<_, _> =
        unplaced.map(|(file, _)| (file.clone(), Exported::new(Kind::UnplacedPage, file))).collect();

    // A page's own title counts for more than what a breadcrumb calls it.
    let titles =
        pages.iter().filter_map(|(file, page)| Some(((paths::split(file).0, &page.id), &page.steps.last()?.0)));
    let titles: HashMap<_, _> = titles.collect();
    let titled = |file: &str, page: &Page| {
        let folder = paths::split(file).0;
        let steps = page.steps.iter().map(|(title, id)| (*titles.get(&(folder, id)).unwrap_or(&title), id));
        // The folder in a zip file has the space's key for a name, and holds all of it.
        let is_wrapper = tree.archive_name().is_some() && folder.matches('/').count() == 1;
        path_of(if is_wrapper { "" } else { folder }, steps)
    };
    let mut uses = HashMap::<_, usize>::new();
    for (file, page) in &pages {
        *uses.entry(titled(file, page).to_lowercase()).or_default() += 1;
    }
    let mut owners = HashMap::new();
    for (file, page) in &pages {
        let (folder, mut path) = (paths::split(file).0, titled(file, page));
        if uses.get(&path.to_lowercase()).is_some_and(|count| *count > 1) {
            path = format!("{path}/{}", page.id);
        }
        let route = PAGE_FILE.is_match(file).then(|| format!("pages/{}", page.id));
        found.insert(file.clone(), Exported { route, ..Exported::new(Kind::ConfluencePage, format!("{path}.html")) });
        let index = format!("{folder}index.html");
        found.insert(index.clone(), Exported::new(SITEMAP, index));
        owners.insert((folder, page.id.as_str()), (page, path));
    }
    for parts in files.iter().filter_map(|file| ATTACHMENT_FILE.captures(file)) {
        let (file, folder) = (group(&parts, 0), group(&parts, 1));
        let attachment = match owners.get(&(folder, group(&parts, 2))) {
            Some((page, path)) if let Some(title) = page.attachments.get(file.split_at(folder.len()).1) => {
                let name = format!("{path}/{}.{}", name_of(paths::without_extension(title)), paths::extension(file));
                Exported::new(Kind::Attachment, name)
            }
            Some((_, path)) => Exported::new(EARLIER_VERSION, format!("{path}/{}", paths::split(file).1)),
            None if found.contains_key(&format!("{folder}index.html")) => {
                Exported::new(Kind::LeftOut("its page is not in the export"), file.to_owned())
            }
            None => continue,
        };
        found.insert(file.to_owned(), attachment);
    }
    found
}

/// `None` if it is not Confluence's. A folder's page has a head and no body.
fn read_page(file: &str, text: &str) -> Option<Page> {
    let (head, rest) = text.split_once(r#"<div id="content""#)?;
    let plain = |text: &str| decode_html_entities(text).split_whitespace().collect::<Vec<_>>().join(" ");
    let title = plain(group(&TITLE.captures(head)?, 1));
    let crumbs = BREADCRUMBS.captures(head).map_or("", |list| group(&list, 1));
    let mut crumbs = LINK.captures_iter(crumbs).map(|link| (plain(group(&link, 2)), id_of(group(&link, 1))));
    let mut steps = Vec::new();
    if let Some((space, _)) = crumbs.next() {
        steps.extend(crumbs.take(MAX_ANCESTORS));
        steps.push((title.strip_prefix(&format!("{space} : ")).unwrap_or(&title).to_owned(), id_of(file)));
    }
    Some(Page { id: id_of(file), steps, attachments: attachments_in(rest) })
}

fn id_of(file: &str) -> String {
    let stem = || name_of(paths::without_extension(paths::split(file).1));
    PAGE_FILE.captures(file).map_or_else(stem, |found| group(&found, 1).to_owned())
}

fn path_of<'s>(folder: &str, steps: impl Iterator<Item = (&'s String, &'s String)>) -> String {
    let mut path = folder.to_owned();
    for (title, id) in steps {
        let name = name_of(title);
        path.extend([if path.len() + name.len() <= MAX_PATH_BYTES { &name } else { id }, "/"]);
    }
    path.trim_end_matches('/').to_owned()
}

/// The list under a page has every version of each attachment, under one title. The page itself shows the current one.
fn attachments_in(text: &str) -> HashMap<String, String> {
    let Some((body, list)) = text.rsplit_once(r#"<h2 id="attachments" class="pageSectionTitle">"#) else {
        return HashMap::new();
    };
    let list = list.split(r#"<h2 id="comments""#).next().unwrap_or_default();
    let shown: HashSet<_> = SHOWN_ATTACHMENT.find_iter(body).map(|file| file.as_str()).collect();
    let listed: HashMap<_, _> = LINK.captures_iter(list).map(|link| (group(&link, 1), group(&link, 2))).collect();
    let mut versions = HashMap::<_, usize>::new();
    for title in listed.values() {
        *versions.entry(*title).or_default() += 1;
    }
    let current = listed.into_iter().filter(|(file, title)| versions.get(title) == Some(&1) || shown.contains(file));
    current.map(|(file, title)| (file.to_owned(), decode_html_entities(title).into_owned())).collect()
}
