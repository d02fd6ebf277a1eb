//! Pages as resources. Reading one needs `get_page`, and listing them needs `list_pages` too.

use base64::prelude::{BASE64_STANDARD, Engine};
use scopewell_gate::Failure;
use scopewell_mcp::{Reply, ResourceContent, Section};
use scopewell_page::IMAGE_SEPARATOR;
use scopewell_scope::PageUri;
use scopewell_store::Outcome;
use serde_json::{Map, Value, json};
use tokio::task::block_in_place;

use crate::cursor::Cursors;
use crate::envelope::{NOTICE, enclose};
use crate::reading::Reading;
use crate::section_uri;

/// `+` keeps the slashes in a path from being escaped (RFC 6570).
pub(crate) const TEMPLATE: &str = "docs://{project}/{version}/{language}/{+path}";
const MEDIA_TYPE: &str = "text/markdown";
const RESOURCES_PER_REPLY: usize = 100;

pub(crate) fn list(reading: &mut Reading<'_>, cursor: Option<&str>) -> Result<Reply, Failure> {
    let cursors = Cursors::of(&["resources"]);
    let after = cursor.map(|cursor| {
        let uri = cursors.position(cursor).and_then(|position| position.parse::<PageUri>().ok());
        uri.ok_or(Failure::invalid_params("that cursor is not from this list; start again without one"))
    });
    let after = after.transpose()?;
    let Some(access) = reading.lister() else {
        Failure::UnknownTool(Outcome::Denied).record_in(reading.event);
        return Ok(Reply::list(Section::Resources, Vec::new()));
    };

    let mut listed = Vec::new();
    for scope in access.scopes() {
        let after_path = match &after {
            Some(after) if scope.uri(&after.path) < *after => continue,
            Some(after) if scope.uri(&after.path) == *after => Some(after.path.as_str()),
            _ => None,
        };
        let open = reading.open(scope)?;
        for page in open.pages("", after_path, RESOURCES_PER_REPLY + 1) {
            if listed.len() == RESOURCES_PER_REPLY {
                return Ok(listing(listed, reading.event.results.last().map(|last| cursors.at(last))));
            }
            let uri = open.scope().uri(&page.path);
            let name = format!("{}/{}/{}/{}", uri.project, uri.version, uri.language, uri.path);
            listed.push(json!({"uri": uri, "name": name, "title": page.title, "mimeType": MEDIA_TYPE}));
            reading.event.results.push(uri.to_string());
        }
    }
    Ok(listing(listed, None))
}

fn listing(resources: Vec<Value>, next_cursor: Option<String>) -> Reply {
    let meta = Map::from_iter([("scopewell/notice".to_owned(), NOTICE.into())]);
    Reply::List { items: [(Section::Resources.field(), resources)].into(), next_cursor, meta }
}

pub(crate) fn list_templates(reading: &Reading<'_>) -> Vec<Value> {
    let template = json!({
        "uriTemplate": TEMPLATE, "name": "page", "title": "Documentation page",
        "description": "One whole page, as Markdown.", "mimeType": MEDIA_TYPE,
    });
    if reading.page_access().is_ok() { vec![template] } else { Vec::new() }
}

pub(crate) fn read(reading: &mut Reading<'_>, given: &str) -> Result<Reply, Failure> {
    let (uri, fragment) = section_uri::parse(given)?;
    let content = match read_image(reading, &uri)? {
        Some((mime_type, bytes)) => {
            ResourceContent::Blob { uri: given.to_owned(), mime_type, blob: BASE64_STANDARD.encode(bytes) }
        }
        None => reading.with_page(reading.page_access()?, &uri, |_, page| {
            let text = page.text.get(section_uri::wanted_by(page, fragment)?).unwrap_or_default();
            let text = enclose(&format!("title: {}\n\n{text}", page.title));
            Ok(ResourceContent::Text { uri: given.to_owned(), mime_type: MEDIA_TYPE, text })
        })?,
    };
    Ok(Reply::Contents { contents: [content] })
}

/// Its media type and bytes, or nothing if `uri` has the form of a page's.
pub fn read_image(reading: &mut Reading<'_>, uri: &PageUri) -> Result<Option<(String, Vec<u8>)>, Failure> {
    let Some((path, name)) = uri.path.as_str().split_once(IMAGE_SEPARATOR) else { return Ok(None) };
    let access = reading.page_access()?;
    let page = PageUri { path: path.parse().map_err(|_| Failure::NoSuchPage(Outcome::Invalid))?, ..uri.clone() };
    let store = &reading.docs.store;
    reading.with_page(access, &page, |scope, page| {
        let image =
            page.images.iter().find(|image| image.name == name).ok_or(Failure::NoSuchPage(Outcome::NotFound))?;
        let bytes = block_in_place(|| store.load_image(scope, image)).map_err(Failure::internal)?;
        Ok(Some((image.media_type.clone(), bytes)))
    })
}
