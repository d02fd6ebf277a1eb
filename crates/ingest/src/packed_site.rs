//! A site that was read on one machine, to be published on another. It names no file, so it can write none.

use std::collections::{BTreeMap, BTreeSet};

use base64::prelude::{BASE64_STANDARD, Engine};
use scopewell_page::invisible::{remove_invisible, reveal};
use scopewell_page::markdown::{AnchorStyle, MAX_TITLE_CHARS, one_line};
use scopewell_page::{
    IMAGE_SEPARATOR, Image, MAX_DESCRIPTION_CHARS, Page, RuleRecord, Site, Warning, WarningKind, is_commit,
};
use scopewell_scope::Visibility;
use serde::{Deserialize, Serialize};

use crate::document::MAX_IMAGES;
use crate::image_store::MAX_IMAGE_BYTES;
use crate::keywords;
use crate::limits::{MAX_FILE_BYTES, MAX_PAGES};

const MAX_EDITIONS: usize = 10_000;
const MAX_IMAGE_USES: usize = 200_000;
const MAX_URL_BYTES: usize = 2048;
const MAX_RULE_BYTES: usize = 4096;
/// A glob that nests far deeper cannot be compiled.
const MAX_RULE_BRACES: usize = 32;
/// For an image's digest and quotes, or for the warning that takes its place.
const BYTES_AROUND_AN_IMAGE: usize = 1024;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PackedSite {
    pub site: Site,
    /// In base64, by digest.
    #[serde(default)]
    images: BTreeMap<String, String>,
}

impl PackedSite {
    /// Where it would be more than `most_bytes` of JSON, its largest images are left out and named.
    pub fn pack(mut site: Site, most_bytes: usize) -> Self {
        leave_out_largest_images(&mut site, most_bytes);
        let images = site.editions.iter().flat_map(|edition| &edition.pages).flat_map(|(_, page)| &page.images);
        let distinct: BTreeMap<_, _> = images.map(|image| (&image.digest, &image.bytes)).collect();
        let images = distinct.into_iter().map(|(digest, bytes)| (digest.clone(), BASE64_STANDARD.encode(bytes)));
        Self { images: images.collect(), site }
    }

    /// Its sender may not have been Scopewell, so all that reading a tree ensures is ensured again.
    pub fn unpack(self, visibility: Visibility) -> Result<Site, String> {
        let Self { mut site, images } = self;
        let places: BTreeSet<_> = site.editions.iter().map(|edition| (&edition.version, &edition.language)).collect();
        let image_uses: usize =
            site.editions.iter().flat_map(|edition| &edition.pages).map(|(_, page)| page.images.len()).sum();
        if site.page_count() > MAX_PAGES
            || places.len() + site.hidden_editions.len() > MAX_EDITIONS
            || image_uses > MAX_IMAGE_USES
        {
            return Err(format!(
                "it has more than {MAX_PAGES} pages, {MAX_EDITIONS} editions or {MAX_IMAGE_USES} images"
            ));
        } else if places.len() < site.editions.len() || (places.is_empty() && site.hidden_editions.is_empty()) {
            return Err("it has no edition, or one of them twice".to_owned());
        }
        if site.commits.len() > MAX_EDITIONS || !site.commits.values().all(|commit| is_commit(commit)) {
            return Err("a commit is not the hexadecimal id of one".to_owned());
        }
        let (source_folder, widest) = (site.source.folder(), site.source.ceiling().and(visibility.ceiling(true)));
        let decode = |text: &String| {
            let bytes = BASE64_STANDARD.decode(text).ok().filter(|bytes| bytes.len() as u64 <= MAX_IMAGE_BYTES)?;
            Image::of(bytes).map(|(image, _)| (image.digest.clone(), image))
        };
        let images: BTreeMap<_, _> = images.values().filter_map(decode).collect();
        for edition in &mut site.editions {
            if !edition.rules.iter().all(is_ordinary) {
                return Err(format!("a rule's path has more than {MAX_RULE_BYTES} bytes or {MAX_RULE_BRACES} braces"));
            }
            edition.pages.sort_by(|a, b| a.1.path.cmp(&b.1.path));
            if !edition.pages.is_sorted_by(|a, b| a.1.path < b.1.path) {
                return Err(format!("two pages of {}/{} have one path", edition.version, edition.language));
            }
            for (audience, page) in &mut edition.pages {
                if !page.path.as_str().starts_with(&source_folder) {
                    return Err(format!("the page {} is not under its source's path", page.path));
                }
                *audience = audience.clone().and(widest.clone());
                mend(page, &images).map_err(|fault| format!("the page {} has {fault}", page.path))?;
            }
        }
        Ok(site)
    }
}

fn leave_out_largest_images(site: &mut Site, most_bytes: usize) {
    let shown = site.editions.iter().flat_map(|edition| &edition.pages).flat_map(|(_, page)| &page.images);
    let smallest_first: BTreeSet<_> = shown.map(|image| (image.bytes.len(), image.digest.clone())).collect();
    if smallest_first.is_empty() {
        return;
    }
    let text_bytes = serde_json::to_vec(site).map_or(0, |json| json.len());
    let mut bytes = text_bytes + smallest_first.len() * BYTES_AROUND_AN_IMAGE;
    let mut left_out = BTreeSet::new();
    for (size, digest) in smallest_first {
        bytes += size.div_ceil(3) * 4;
        if bytes > most_bytes {
            left_out.insert(digest);
        }
    }
    let message = format!("left out: with it the upload would be larger than {} MiB", most_bytes >> 20);
    let mut named = BTreeSet::new();
    for edition in &mut site.editions {
        for (_, page) in &mut edition.pages {
            for image in page.images.extract_if(.., |image| left_out.contains(&image.digest)) {
                if named.insert(image.digest) {
                    let place = format!("{}/{}/{}", edition.version, edition.language, page.path);
                    let warning = Warning::new(format!("{place}{IMAGE_SEPARATOR}{}", image.name), &message);
                    site.passed_over.push(warning.of_kind(WarningKind::ImageLeftOut));
                }
            }
        }
    }
}

fn is_ordinary(rule: &RuleRecord) -> bool {
    rule.path.len() <= MAX_RULE_BYTES && rule.path.matches('{').count() <= MAX_RULE_BRACES
}

fn mend(page: &mut Page, known: &BTreeMap<String, Image>) -> Result<(), &'static str> {
    let shown = |text: &str, most| one_line(&remove_invisible(text), most);
    if page.text.len() as u64 > 4 * MAX_FILE_BYTES || page.images.len() > MAX_IMAGES {
        return Err("too much text or too many images");
    } else if page.path.as_str().contains(IMAGE_SEPARATOR) {
        return Err("a path that is kept for images");
    } else if reveal(&page.text).len() != page.text.len() {
        (page.text, page.headings) = scopewell_page::markdown::outline(
            &scopewell_page::invisible::clean_markdown(std::mem::take(&mut page.text)),
            AnchorStyle::Plain,
        );
    }
    page.title = shown(&page.title, MAX_TITLE_CHARS);
    page.description = page.description.as_deref().map(|text| shown(text, MAX_DESCRIPTION_CHARS));
    page.keywords = keywords::listed_in(page.keywords.iter().map(|text| shown(text, keywords::MAX_LIST_CHARS)));
    page.origin.take_if(|origin| !origin.is_within_limits());
    page.listing = page.listing.take().and_then(|listing| listing.tidied());
    page.callouts.retain(|bytes| page.text.get(bytes.clone()).is_some());
    let is_link = |url: &String| {
        url.len() <= MAX_URL_BYTES
            && !url.contains(char::is_whitespace)
            && reveal(url) == *url
            && url::Url::parse(url).is_ok_and(|url| matches!(url.scheme(), "http" | "https"))
    };
    if !page.url.iter().all(is_link) {
        return Err("a url that is not a web address");
    } else if !page.headings.is_sorted_by(|a, b| a.offset < b.offset) {
        return Err("headings that are out of order");
    }
    for heading in &mut page.headings {
        if !(1..=6).contains(&heading.level)
            || heading.offset >= page.text.len()
            || !page.text.is_char_boundary(heading.offset)
        {
            return Err("a heading that is not in its text");
        }
        (heading.title, heading.anchor) =
            (shown(&heading.title, MAX_TITLE_CHARS), shown(&heading.anchor, MAX_TITLE_CHARS));
    }
    for image in &mut page.images {
        let is_plain = image.name.len() < 100
            && image.name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
        let found =
            known.get(&image.digest).filter(|_| is_plain).ok_or("an image that is missing, too large or no picture")?;
        *image = Image { name: std::mem::take(&mut image.name), ..found.clone() };
    }
    Ok(())
}
