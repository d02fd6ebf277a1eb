//! Answers become files. A file's name comes from its link and its extension from its content, so a site cannot plant a
//! file of settings.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use percent_encoding::percent_decode_str;
use scopewell_egress::without_secrets;
use scopewell_page::markdown::AnchorStyle;
use scopewell_page::paths;
use scopewell_scope::{NameError, PagePath};
use url::Url;

use super::fetching::Answer;
use crate::charset;
use crate::format::{Format, declares_openapi};
use crate::limits::MAX_FOLDER_DEPTH;
use crate::remote::full_text::Part;
use crate::tree::is_ignored;

const WORD_TYPE: &str = "application/vnd.openxmlformats-officedocument.wordprocessingml.document";
/// Files of these names configure a site.
const SETTINGS_NAMES: [&str; 5] = ["docs", "mint", "mkdocs", "hugo", "config"];
const MAX_NAME_CHARS: usize = 80;

pub(super) struct SiteFolder {
    folder: PathBuf,
    /// The path of the source's own folder on its site.
    top: String,
    /// Where people open each file.
    pub(super) urls: HashMap<String, String>,
    /// The files, without their extensions.
    stems: HashSet<String>,
    /// How many pages have been named after each title.
    namesakes: HashMap<String, usize>,
}

impl SiteFolder {
    pub(super) fn new(folder: PathBuf, source: &Url) -> Self {
        let top = paths::split(source.path()).0.to_owned();
        Self { folder, top, urls: HashMap::new(), stems: HashSet::new(), namesakes: HashMap::new() }
    }

    /// Gives the file's name, or why there is none.
    pub(super) fn save_page(&mut self, link: &Url, answer: &Answer) -> Result<String, String> {
        let (stem, content_type) = (self.stem_of(link)?, &answer.stored.content_type);
        let extension = extension_of(link, &stem, answer).ok_or("it is not a page")?;
        let text = match &*extension {
            "pdf" | "docx" => return self.write(stem, &extension, &answer.body, link),
            // The mark outranks the page's own declaration, which is no longer true.
            "html" => format!("\u{FEFF}{}", charset::decode_markup(&answer.body, content_type)?).into(),
            _ => charset::decode_text(&answer.body, content_type)?,
        };
        self.write(stem, &extension, text.as_bytes(), link)
    }

    /// Whether a page has been saved from this address, in any of its spellings.
    pub(super) fn has_page_at(&self, address: &Url) -> bool {
        self.stem_of(address).is_ok_and(|stem| {
            let folder = stem.trim_end_matches("/index");
            self.stems.contains(folder) || self.stems.contains(&format!("{folder}/index"))
        })
    }

    /// The same for a page of the full text at `link`. One with no address is named after its title.
    pub(super) fn save_part(&mut self, link: &Url, part: &Part<'_>) -> Result<String, String> {
        if let Some(address) = &part.address {
            return self.write(self.stem_of(address)?, "md", part.text().as_bytes(), address);
        }
        let slug = AnchorStyle::Plain.slug(part.title.unwrap_or_default());
        let name: String = slug.trim_matches(['-', '_']).chars().take(MAX_NAME_CHARS).collect();
        let folder = paths::split(&self.stem_of(link)?).0.replace("_llms-txt/", "");
        let named = folder + if name.is_empty() { "index" } else { &name };
        let stem = loop {
            let number = self.namesakes.entry(named.clone()).or_default();
            *number += 1;
            let stem = if *number == 1 { named.clone() } else { format!("{named}-{number}") };
            if !self.stems.contains(&stem) {
                break stem;
            }
        };
        self.write(stem, "md", part.text().as_bytes(), link)
    }

    /// The path of a link's file, without its extension.
    pub(super) fn stem_of(&self, link: &Url) -> Result<String, String> {
        let path = link.path().strip_prefix(&self.top).unwrap_or(link.path());
        let path = percent_decode_str(path).decode_utf8().map_err(|_| "its path is not UTF-8")?;
        let stem = if Format::by_name(&path).is_some() { paths::without_extension(&path) } else { &path };
        let stem = stem.trim_end_matches(".html").trim_matches('/');
        Ok(if stem.is_empty() { "index" } else { stem }.to_owned())
    }

    fn write(&mut self, stem: String, extension: &str, bytes: &[u8], link: &Url) -> Result<String, String> {
        stem.parse::<PagePath>().map_err(|error: NameError| error.to_string())?;
        let file = format!("{stem}.{extension}");
        if self.urls.contains_key(&file) || file.matches('/').count() >= MAX_FOLDER_DEPTH {
            return Err("another link has the same path, or its path is too deep".to_owned());
        } else if file.split('/').any(|name| is_ignored(name.as_ref())) {
            return Err("a name in its path begins with a dot, or is node_modules".to_owned());
        }
        let place = self.folder.join(&file);
        place
            .parent()
            .map_or(Ok(()), std::fs::create_dir_all)
            .and_then(|()| std::fs::write(&place, bytes))
            .map_err(|error| format!("it cannot be saved ({error})"))?;
        self.stems.insert(stem);
        self.urls.insert(file.clone(), without_secrets(link));
        Ok(file)
    }
}

fn extension_of(link: &Url, stem: &str, answer: &Answer) -> Option<String> {
    let media_type = answer.stored.content_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
    let named = paths::extension(link.path());
    let is_api = || declares_openapi(&answer.body) && !SETTINGS_NAMES.contains(&paths::split(stem).1);
    let extension = match (media_type.as_str(), named.as_str()) {
        ("text/html" | "application/xhtml+xml", _) => "html",
        ("application/pdf", _) => "pdf",
        (WORD_TYPE, _) => "docx",
        (_, "md" | "mdx" | "markdown" | "rst" | "ipynb" | "pdf" | "docx") => &named,
        (_, "json" | "yaml" | "yml") if is_api() => &named,
        ("text/markdown" | "text/x-markdown" | "text/plain", _) => "md",
        _ => return None,
    };
    Some(extension.to_owned())
}
