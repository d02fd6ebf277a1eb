//! Pages as resources. Reading one needs `get_page`, and listing them needs `list_pages` too.

use base64::prelude::{BASE64_STANDARD, Engine};
use scopewell_page::IMAGE_SEPARATOR;
use scopewell_scope::{PageUri, Tool};
use scopewell_store::Outcome;
use serde_json::{Value, json};
use tokio::task::block_in_place;

use super::Reading;
use super::cursor::Cursors;
use super::envelope::{NOTICE, enclose};
use crate::mcp::Failure;

/// `+` keeps the slashes in a path from being escaped (RFC 6570).
pub(super) const TEMPLATE: &str = "docs://{project}/{version}/{language}/{+path}";
const MEDIA_TYPE: &str = "text/markdown";
const RESOURCES_PER_REPLY: usize = 100;

pub(crate) fn list_resources(reading: &mut Reading<'_>, cursor: Option<&str>) -> Result<Value, Failure> {
    let cursors = Cursors::of(&["resources"]);
    let after = cursor.map(|cursor| {
        let uri = cursors.position(cursor).and_then(|position| position.parse::<PageUri>().ok());
        uri.ok_or(Failure::InvalidParams("that cursor is not from this list; start again without one"))
    });
    let after = after.transpose()?;
    let Some(access) = reading.lister() else {
        Failure::UnknownTool(Outcome::Denied).record_in(reading.event);
        return Ok(json!({"resources": []}));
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
                let next_cursor = reading.event.results.last().map(|last| cursors.at(last));
                return Ok(
                    json!({"resources": listed, "nextCursor": next_cursor, "_meta": {"scopewell/notice": NOTICE}}),
                );
            }
            let uri = open.scope().uri(&page.path);
            let name = format!("{}/{}/{}/{}", uri.project, uri.version, uri.language, uri.path);
            listed.push(json!({"uri": uri, "name": name, "title": page.title, "mimeType": MEDIA_TYPE}));
            reading.event.results.push(uri.to_string());
        }
    }
    Ok(json!({"resources": listed, "_meta": {"scopewell/notice": NOTICE}}))
}

pub(crate) fn list_templates(reading: &Reading<'_>) -> Value {
    let template = reading.access(Tool::GetPage).map(|_| {
        json!({
            "uriTemplate": TEMPLATE,
            "name": "page",
            "title": "Documentation page",
            "description": "One whole page, as Markdown.",
            "mimeType": MEDIA_TYPE,
        })
    });
    json!({"resourceTemplates": template.as_slice()})
}

pub(crate) fn read_resource(reading: &mut Reading<'_>, uri: &str) -> Result<Value, Failure> {
    let uri: PageUri = uri.parse().map_err(|_| Failure::NoSuchPage(Outcome::Invalid))?;
    if let Some((media_type, bytes)) = read_image(reading, &uri)? {
        return Ok(json!({"contents": [{"uri": uri, "mimeType": media_type, "blob": BASE64_STANDARD.encode(bytes)}]}));
    }
    let access = reading.access(Tool::GetPage).ok_or(Failure::NoSuchPage(Outcome::Denied))?;
    reading.with_page(access, &uri, |_, page| {
        let text = enclose(&format!("title: {}\n\n{}", page.title, page.text));
        Ok(json!({"contents": [{"uri": uri, "mimeType": MEDIA_TYPE, "text": text}]}))
    })
}

/// Its media type and bytes, or nothing if `uri` has the form of a page's.
pub(crate) fn read_image(reading: &mut Reading<'_>, uri: &PageUri) -> Result<Option<(String, Vec<u8>)>, Failure> {
    let Some((path, name)) = uri.path.as_str().split_once(IMAGE_SEPARATOR) else { return Ok(None) };
    let access = reading.access(Tool::GetPage).ok_or(Failure::NoSuchPage(Outcome::Denied))?;
    let page = PageUri { path: path.parse().map_err(|_| Failure::NoSuchPage(Outcome::Invalid))?, ..uri.clone() };
    let store = reading.store;
    reading.with_page(access, &page, |scope, page| {
        let image =
            page.images.iter().find(|image| image.name == name).ok_or(Failure::NoSuchPage(Outcome::NotFound))?;
        Ok(Some((
            image.media_type.clone(),
            block_in_place(|| store.load_image(scope, image)).map_err(Failure::internal)?,
        )))
    })
}
