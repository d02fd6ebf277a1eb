//! The pages that a site lists, each saved under its own path. Links inside them are not followed.

use std::collections::HashSet;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use percent_encoding::percent_decode_str;
use scopewell_egress::http::{HeaderMap, HeaderValue, header};
use scopewell_egress::{Client, Dialler, EgressError, Fetched, Limits, without_secrets};
use scopewell_page::{Progress, Warning, paths};
use scopewell_scope::PagePath;
use url::Url;

use super::{Download, MAX_DOWNLOAD_BYTES, Remote, listing};
use crate::error::IngestError;
use crate::format::declares_openapi;
use crate::limits::{MAX_FILE_BYTES, MAX_FOLDER_DEPTH};

const LIMITS: Limits = Limits { time: Duration::from_secs(30), bytes: MAX_FILE_BYTES };
const MAX_LINKS: usize = 50_000;
const MAX_SITEMAPS: usize = 200;
const AT_ONCE: usize = 8;

scopewell_page::patterns! {
    SIGN_IN = r"(?i)/(?:log-?in|sign[-_]?in|auth|authorize|sso)\b";
}

pub(super) async fn fetch(
    remote: &Remote,
    dialler: Dialler,
    download: &mut Download,
    progress: &Progress,
) -> Result<(), IngestError> {
    let client = Client::new(dialler);
    let links = listed_pages(remote, &client).await?;
    progress.begin("Fetching pages", links.len());
    let (mut bytes, mut failures) = (0, 0);
    let mut replies = stream::iter(&links).map(async |link| (link, get(remote, &client, link).await)).buffered(AT_ONCE);
    while let Some((link, reply)) = replies.next().await {
        progress.step();
        let may_pass = match &reply {
            Ok(page) => !page.status.is_success() && !matches!(page.status.as_u16(), 404 | 410),
            Err(error) => {
                matches!(error, EgressError::Unreachable { .. } | EgressError::Failed(_) | EgressError::TooSlow(_))
            }
        };
        failures += usize::from(may_pass);
        let saved = match &reply {
            Ok(page) if page.status.is_success() => {
                bytes += page.body.len() as u64;
                save(link, page, &remote.url, download)
            }
            Ok(page) => Err(format!("it answered {}", page.status)),
            Err(error) if let Some(refused) = error.refused_destination() => {
                Err(format!("{error}; --allow-host {refused} allows it"))
            }
            Err(error) => Err(error.to_string()),
        };
        download
            .warnings
            .extend(saved.err().map(|cause| Warning::new(without_secrets(link), format!("skipped: {cause}"))));
        if bytes > MAX_DOWNLOAD_BYTES {
            return Err(remote.failed(EgressError::TooLarge(MAX_DOWNLOAD_BYTES)));
        }
    }
    // Publishing what is left of a site that is down would withdraw the rest of it.
    if failures * 2 > links.len() || download.urls.is_none() {
        let first = download.warnings.first().map(|warning| format!(" ({warning})")).unwrap_or_default();
        return Err(remote.refused(format!(
            "{} of the {} pages that it lists could not be fetched{first}",
            download.warnings.len(),
            links.len()
        )));
    }
    Ok(())
}

async fn listed_pages(remote: &Remote, client: &Client) -> Result<Vec<Url>, IngestError> {
    let (mut lists, mut seen, mut pages) = (vec![remote.url.clone()], HashSet::from([remote.url.clone()]), Vec::new());
    for _ in 0..MAX_SITEMAPS {
        let Some(url) = lists.pop() else { return Ok(pages) };
        let refused = |cause| IngestError::Listing { url: without_secrets(&url), cause };
        let list = get(remote, client, &url)
            .await
            .map_err(|cause| IngestError::Fetch { url: without_secrets(&url), cause })?;
        if !list.status.is_success() {
            return Err(refused(format!("it answered {}", list.status)));
        }
        let text = String::from_utf8(list.body).map_err(|_| refused("it is not UTF-8 text".to_owned()))?;
        let listing = listing::read(&text, &list.url).map_err(refused)?;
        let links = listing.links.into_iter().filter(|link| seen.insert(link.clone()));
        if listing.is_index {
            lists.extend(links)
        } else {
            pages.extend(links)
        }
        if pages.len() > MAX_LINKS {
            break;
        }
    }
    Err(remote.refused(format!("it lists more than {MAX_LINKS} pages or {MAX_SITEMAPS} sitemaps")))
}

async fn get(remote: &Remote, client: &Client, url: &Url) -> Result<Fetched, EgressError> {
    let token = remote.token.as_ref().filter(|_| url.origin() == remote.url.origin());
    let credential = token.and_then(|token| HeaderValue::from_str(&format!("Bearer {token}")).ok());
    client.get(url, HeaderMap::from_iter(credential.map(|value| (header::AUTHORIZATION, value))), LIMITS).await
}

/// The file's name comes from the link and its extension from the content, so a site cannot plant a file of settings.
fn save(link: &Url, page: &Fetched, list: &Url, download: &mut Download) -> Result<(), String> {
    if page.url != *link && SIGN_IN.is_match(page.url.path()) && !SIGN_IN.is_match(link.path()) {
        return Err("it redirects to a sign-in page".to_owned());
    }
    let path = link.path().strip_prefix(paths::split(list.path()).0).unwrap_or(link.path());
    let path = percent_decode_str(path).decode_utf8().map_err(|_| "its path is not UTF-8")?;
    let named = paths::extension(&path);
    let extension = match (page.media_type().as_str(), named.as_str()) {
        ("text/html" | "application/xhtml+xml", _) => "html",
        (_, "md" | "mdx" | "markdown" | "rst") => &named,
        (_, "json" | "yaml" | "yml")
            if declares_openapi(&page.body)
                && !matches!(
                    paths::without_extension(paths::split(&path).1),
                    "docs" | "mint" | "mkdocs" | "hugo" | "config"
                ) =>
        {
            &named
        }
        ("text/markdown" | "text/x-markdown" | "text/plain", _) => "md",
        _ => return Err("it is not a page".to_owned()),
    };
    let stem = if crate::format::Format::by_name(&path).is_some() { paths::without_extension(&path) } else { &path };
    let stem =
        Some(stem.trim_end_matches(".html").trim_matches('/')).filter(|stem| !stem.is_empty()).unwrap_or("index");
    let stem: PagePath = stem.parse().map_err(|error: scopewell_scope::NameError| error.to_string())?;
    let file = format!("{stem}.{extension}");
    if download.urls.as_ref().is_some_and(|urls| urls.contains_key(&file))
        || file.matches('/').count() >= MAX_FOLDER_DEPTH
    {
        return Err("another link has the same path, or its path is too deep".to_owned());
    }
    let place = download.folder.path().join(&file);
    place
        .parent()
        .map_or(Ok(()), std::fs::create_dir_all)
        .and_then(|()| std::fs::write(&place, &page.body))
        .map_err(|error| format!("it cannot be saved ({error})"))?;
    download.urls.get_or_insert_default().insert(file, without_secrets(link));
    Ok(())
}
