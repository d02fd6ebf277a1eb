//! Jekyll's permalinks.

use jiff::civil::Date;
use regex::Captures;
use scopewell_page::date::written_date;
use scopewell_page::paths;
use serde_json::Value;

use super::{Kind, POST_NAME, Site, has_front_matter};
use crate::front_matter::FrontMatter;
use crate::generators::survey::{text_at, texts};
use crate::layout::Entry;

scopewell_page::patterns! {
    PLACEHOLDER = r":(slugified_categories|categories|collection|output_ext|basename|title|slug|name|path|short_year|short_month|long_month|short_day|long_day|i_month|i_day|y_day|w_year|w_day|year|month|week|day)";
    NOT_IN_A_TITLE = r"[^\p{M}\p{L}\p{Nd}._~!$&'()+,;=@]+";
    NOT_IN_A_SLUG = r"[^\p{M}\p{L}\p{Nd}]+";
}

pub(super) fn date_in_name(entry: Entry<'_>) -> Option<Date> {
    Date::strptime("%Y-%m-%d", POST_NAME.captures(paths::split(entry.stem()).1)?.get(1)?.as_str()).ok()
}

pub(super) fn route(site: &Site, entry: Entry<'_>, front_matter: &FrontMatter) -> String {
    let (kind, (folder, name)) = (site.kind(entry.inside), paths::split(entry.stem()));
    let style = pattern_of(text_at(&site.config, "/permalink").unwrap_or("date"));
    let suffix = if style.ends_with('/') {
        "/"
    } else if style.ends_with(":output_ext") {
        ":output_ext"
    } else {
        ""
    };
    let of_collection =
        |name: &str| site.collection(name).and_then(|settings| text_at(settings, "/permalink")).map(pattern_of);
    let is_readme =
        site.readme_is_index && name.eq_ignore_ascii_case("readme") && !has_front_matter(entry.tree, entry.file);
    let (pattern, collection, path) = match kind {
        Kind::Post { inside, .. } => {
            (of_collection("posts").unwrap_or(style).to_owned(), "posts", paths::without_extension(inside))
        }
        Kind::Document { collection, inside } => {
            let pattern =
                of_collection(collection).map_or_else(|| format!("/:collection/:path{suffix}"), str::to_owned);
            (pattern, collection, paths::without_extension(inside))
        }
        _ if name == "index" || is_readme => ("/:path/".to_owned(), "", folder),
        _ => (format!("/:path/:basename{suffix}"), "", folder),
    };
    let undated = POST_NAME.captures(name).and_then(|found| found.get(2)).map_or(name, |rest| rest.as_str());
    let slug = front_matter.text("slug").unwrap_or_else(|| undated.to_owned());
    let day = front_matter.0.get("date").and_then(written_date).or_else(|| date_in_name(entry));
    let date = |format: &str| day.map(|day| day.strftime(format).to_string()).unwrap_or_default();
    let categories = categories(kind, front_matter);
    let pattern = front_matter.text("permalink").unwrap_or(pattern);
    let filled = PLACEHOLDER.replace_all(&pattern, |found: &Captures<'_>| match found.get_match().as_str() {
        ":categories" => categories.join("/"),
        ":slugified_categories" => categories.iter().map(|category| plain_slug(category)).collect::<Vec<_>>().join("/"),
        ":collection" => collection.to_owned(),
        ":output_ext" => ".html".to_owned(),
        ":basename" => name.to_owned(),
        ":title" => NOT_IN_A_TITLE.replace_all(&slug, "-").trim_matches('-').to_owned(),
        ":slug" => plain_slug(&slug),
        ":name" => plain_slug(name),
        ":path" => path.to_owned(),
        other => date(date_format(other)),
    });
    filled.into_owned()
}

/// A style's name stands for its pattern.
fn pattern_of(style: &str) -> &str {
    match style {
        "date" => "/:categories/:year/:month/:day/:title:output_ext",
        "pretty" => "/:categories/:year/:month/:day/:title/",
        "ordinal" => "/:categories/:year/:y_day/:title:output_ext",
        "weekdate" => "/:categories/:year/W:week/:short_day/:title:output_ext",
        "none" => "/:categories/:title:output_ext",
        pattern => pattern,
    }
}

fn date_format(placeholder: &str) -> &'static str {
    match placeholder {
        ":short_year" => "%y",
        ":month" => "%m",
        ":i_month" => "%-m",
        ":short_month" => "%b",
        ":long_month" => "%B",
        ":day" => "%d",
        ":i_day" => "%-d",
        ":y_day" => "%j",
        ":w_year" => "%G",
        ":week" => "%V",
        ":w_day" => "%u",
        ":short_day" => "%a",
        ":long_day" => "%A",
        _ => "%Y",
    }
}

fn plain_slug(text: &str) -> String {
    NOT_IN_A_SLUG.replace_all(text, "-").trim_matches('-').to_lowercase()
}

fn categories(kind: Kind<'_>, front_matter: &FrontMatter) -> Vec<String> {
    let above = if let Kind::Post { above, .. } = kind { above } else { "" };
    let written: Vec<_> = match (front_matter.0.get("category"), front_matter.0.get("categories")) {
        (None, Some(Value::String(words))) => words.split_whitespace().collect(),
        (one, several) => texts(one.or(several)).collect(),
    };
    let mut categories = Vec::new();
    for category in above.split_terminator('/').chain(written).map(str::to_lowercase) {
        if !categories.contains(&category) {
            categories.push(category);
        }
    }
    categories
}
