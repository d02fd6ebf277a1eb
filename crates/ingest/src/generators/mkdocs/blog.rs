//! Material's `blog` plugin, which moves posts and may hide those of the future.

use scopewell_page::date::written_date;
use scopewell_page::markdown::{AnchorStyle, PythonLetters, PythonSlugs};
use scopewell_page::paths;
use serde_json::Value;

use crate::front_matter::FrontMatter;
use crate::generators::survey::{flag_at, text_at, texts};
use crate::layout::PageSource;

const SLUGS: AnchorStyle = AnchorStyle::PythonMarkdown(PythonSlugs {
    letters: PythonLetters::PyMdown { keeps_case: false },
    separator: '-',
    drops_emoji: false,
});

pub(super) struct Blog {
    folder: String,
    posts: String,
    url_format: String,
    /// As `strftime` has it.
    date_format: String,
    hides_future_posts: bool,
}

impl Blog {
    pub(super) fn read(options: &Value) -> Self {
        let text = |pointer: &str, default: &'static str| text_at(options, pointer).unwrap_or(default).to_owned();
        let folder = text("/blog_dir", "blog");
        let date_format = text("/post_url_date_format", "yyyy/MM/dd").replace('%', "%%");
        Self {
            posts: paths::join("", &text("/post_dir", "{blog}/posts").replace("{blog}", &folder)).unwrap_or_default(),
            folder: paths::join_folder("", &folder).unwrap_or_default(),
            url_format: text("/post_url_format", "{date}/{slug}"),
            date_format: date_format.replace("yyyy", "%Y").replace("MM", "%m").replace("dd", "%d"),
            hides_future_posts: flag_at(options, "/draft_if_future_date") == Some(true),
        }
    }

    pub(super) fn holds(&self, path: &str) -> bool {
        path.starts_with(&self.posts)
    }

    pub(super) fn restrict(&self, page: &mut PageSource<'_>) -> Result<(), String> {
        match created(page.front_matter) {
            Some(date) if self.hides_future_posts && !page.front_matter.0.contains_key("draft") => {
                page.restriction.read_start("date", date)
            }
            _ => Ok(()),
        }
    }

    pub(super) fn route(&self, stem: &str, front_matter: &FrontMatter, title: &str) -> Option<String> {
        let date = jiff::fmt::strtime::format(&self.date_format, written_date(created(front_matter)?)?).ok()?;
        let category = texts(front_matter.0.get("categories")).next().map(|category| SLUGS.slug(category));
        let route = self
            .url_format
            .replace("{date}", &date)
            .replace("{file}", paths::split(stem).1)
            .replace("{categories}", &category.unwrap_or_default())
            .replace("{slug}", &front_matter.text("slug").unwrap_or_else(|| SLUGS.slug(title)));
        paths::join(&self.folder, &route)
    }
}

fn created(front_matter: &FrontMatter) -> Option<&Value> {
    let date = front_matter.0.get("date")?;
    Some(date.get("created").unwrap_or(date))
}
