//! A build keeps no front matter, so a built page takes its restrictions from the file that it was built from.

use std::collections::HashMap;

use rayon::prelude::*;
use scopewell_scope::{Audience, Visibility};

use crate::files::Files;
use crate::finding::{self, Source};
use crate::format::Format;
use crate::front_matter::FrontMatter;
use crate::layout::Role;
use crate::report::IngestError;
use crate::restriction::Restriction;
use crate::unknowns::Place;

/// For each built file whose source is beside the build.
pub(super) fn inherited_restrictions(build: &Source) -> Result<HashMap<String, Restriction>, IngestError> {
    let Some(Source { tree, layout, settings, rules, .. }) = &finding::sources_of_build(build)? else {
        return Ok(HashMap::new());
    };
    let files = Files::new(tree, layout, settings, rules, Visibility::Public)?;
    let sources: Vec<_> = tree.files().filter(|file| !tree.root().join(file).starts_with(build.tree.root())).collect();
    let pages = sources.into_par_iter().filter_map(|file| {
        let Role::Page(format @ (Format::Markdown | Format::Rst | Format::Html)) = layout.role(file, tree) else {
            return None;
        };
        let (front_matter, restriction) = match files.read(file, Some(format)) {
            Ok(read) => (read.front_matter, read.restriction),
            Err(_) => {
                let mut withheld = Restriction::default();
                withheld
                    .unpublish_if(true, "it is not known whom its source is for; a dry run on the sources says why");
                (FrontMatter::default(), withheld)
            }
        };
        let title = front_matter.text("title").unwrap_or_default();
        let route = layout.conventions.route(layout.entry(file, tree)?, &front_matter, &title);
        Some((file, route.and_then(|route| built_file(build, &route)), restriction))
    });
    let mut inherited = HashMap::<_, Restriction>::new();
    for (file, built, restriction) in pages.collect::<Vec<_>>() {
        match built {
            Some(built) => inherited.entry(built).or_default().add(&restriction, true),
            None if restriction.audience != Audience::Public
                && restriction.unpublished.is_none()
                && !restriction.is_partial =>
            {
                let place = Place::of(&tree.root().join(file).display().to_string());
                build.unknowns.untraced(&place, file);
            }
            None => {}
        }
    }
    Ok(inherited)
}

fn built_file(build: &Source, route: &str) -> Option<String> {
    let path = route.split('/').filter(|name| !name.is_empty()).collect::<Vec<_>>().join("/");
    let page = path.trim_end_matches(".html");
    let names = [format!("{page}.html"), format!("{page}/index.html")];
    let mut files = names.iter().map(|name| format!("{}{}", build.layout.folder, name.trim_start_matches('/')));
    files.find(|file| build.tree.has(file))
}
