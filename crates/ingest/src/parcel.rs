//! A site that was read on one machine, to be published on another. It names no file, so it can write none.

use std::collections::{BTreeMap, BTreeSet};

use base64::prelude::{BASE64_STANDARD, Engine};
use scopewell_scope::Visibility;
use serde::{Deserialize, Serialize};

use crate::document::{MAX_IMAGE_BYTES, MAX_IMAGES};
use crate::page::{MAX_DESCRIPTION_CHARS, MAX_TITLE_CHARS, one_line};
use crate::site::MAX_PAGES;
use crate::tree::MAX_FILE_BYTES;
use crate::{IMAGE_SEPARATOR, Image, Page, Site, remove_invisible, reveal};

const MAX_EDITIONS: usize = 10_000;
const MAX_IMAGE_USES: usize = 200_000;
const MAX_URL_BYTES: usize = 2048;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Parcel {
    pub site: Site,
    /// In base64, by digest.
    #[serde(default)]
    images: BTreeMap<String, String>,
}

impl Parcel {
    pub fn pack(site: Site) -> Self {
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
        if site.page_count() > MAX_PAGES || places.len() > MAX_EDITIONS || image_uses > MAX_IMAGE_USES {
            return Err(format!(
                "it has more than {MAX_PAGES} pages, {MAX_EDITIONS} editions or {MAX_IMAGE_USES} images"
            ));
        } else if places.len() < site.editions.len() || places.is_empty() {
            return Err("it has no edition, or one of them twice".to_owned());
        }
        let decode = |text: &String| {
            let bytes = BASE64_STANDARD.decode(text).ok().filter(|bytes| bytes.len() as u64 <= MAX_IMAGE_BYTES)?;
            Image::of(bytes).map(|(image, _)| (image.digest.clone(), image))
        };
        let images: BTreeMap<_, _> = images.values().filter_map(decode).collect();
        for edition in &mut site.editions {
            edition.pages.sort_by(|a, b| a.1.path.cmp(&b.1.path));
            if !edition.pages.is_sorted_by(|a, b| a.1.path < b.1.path) {
                return Err(format!("two pages of {}/{} have one path", edition.version, edition.language));
            }
            for (audience, page) in &mut edition.pages {
                *audience = audience.clone().and(visibility.ceiling(true));
                mend(page, &images).map_err(|fault| format!("the page {} has {fault}", page.path))?;
            }
        }
        Ok(site)
    }
}

fn mend(page: &mut Page, known: &BTreeMap<String, Image>) -> Result<(), &'static str> {
    let shown = |text: &str, most| one_line(&remove_invisible(text), most);
    if page.text.len() as u64 > 4 * MAX_FILE_BYTES || page.images.len() > MAX_IMAGES {
        return Err("too much text or too many images");
    } else if page.path.as_str().contains(IMAGE_SEPARATOR) {
        return Err("a path that is kept for images");
    } else if reveal(&page.text).len() != page.text.len() {
        (page.text, page.headings) =
            crate::markdown::outline(&crate::invisible::clean_markdown(std::mem::take(&mut page.text)));
    }
    page.title = shown(&page.title, MAX_TITLE_CHARS);
    page.description = page.description.as_deref().map(|text| shown(text, MAX_DESCRIPTION_CHARS));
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
            known.get(&image.digest).filter(|_| is_plain).ok_or("an image that is missing, or is no small picture")?;
        *image = Image { name: std::mem::take(&mut image.name), ..found.clone() };
    }
    Ok(())
}
