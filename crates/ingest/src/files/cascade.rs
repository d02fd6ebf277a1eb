//! Hugo's `cascade`, by which a section sets fields for all that is below it, and its bundles, whose files belong to
//! their page. A cascade is honoured in any layout, since it may be a restriction, and so is MkDocs' `.meta.yml`.

use std::collections::HashMap;

use serde_json::{Map, Value};

use crate::IngestError;
use crate::format::Format;
use crate::front_matter::parse_yaml;
use crate::layout::{Generator, Layout};
use crate::paths::{self, Pattern};
use crate::restriction::Restriction;
use crate::tree::{Tree, read_text};

/// For each folder.
pub(super) struct Cascades(HashMap<String, Vec<Result<Cascade, String>>>);

struct Cascade {
    /// The file that sets it.
    file: String,
    fields: Map<String, Value>,
    restriction: Restriction,
    /// Its target path, then the same without one more leading folder each, since the tree may be part of a site.
    targets: Vec<Pattern>,
    /// It names a kind, a language or an environment, so it may not be meant for a given page.
    is_conditional: bool,
    is_bundle: bool,
}

impl Cascades {
    pub(super) fn read(tree: &Tree, layout: &Layout, ignored: &[String]) -> Result<Self, IngestError> {
        let mut folders = HashMap::<_, Vec<_>>::new();
        let of_site =
            Cascade::all("", &layout.cascade, ignored).map_err(IngestError::in_file("the site's `cascade`"))?;
        folders.entry(String::new()).or_default().extend(of_site.into_iter().map(Ok));
        for file in tree.markers.iter().filter(|file| file.ends_with(".meta.yml")) {
            let fields = read_text(&tree.root().join(file)).and_then(|text| parse_yaml(&text));
            let cascades =
                fields.and_then(|fields| Cascade::all("", &fields, ignored)).map_err(IngestError::in_file(file))?;
            folders.entry(paths::split(file).0.to_owned()).or_default().extend(cascades.into_iter().map(Ok));
        }
        for file in tree.files() {
            let (folder, name) = paths::split(file);
            let is_bundle = layout.generator == Generator::Hugo
                && name.starts_with("index.")
                && !layout.is_top(folder)
                && !tree.has_under(&format!("{folder}_index."));
            let Some(format) = Format::by_name(file)
                .filter(|format| *format != Format::OpenApi && (is_bundle || name.starts_with("_index.")))
            else {
                continue;
            };
            let read = || {
                let fields = format.split(&tree.text(file)?)?.0.0;
                let mut cascades = Vec::new();
                for (_, cascade) in
                    fields.iter().filter(|(key, _)| strsim::damerau_levenshtein(&key.to_lowercase(), "cascade") <= 1)
                {
                    cascades.extend(Cascade::all(file, cascade, ignored)?);
                }
                if is_bundle {
                    let mut bundle = Cascade::new(file, &fields, ignored)?;
                    bundle.restriction.is_partial = true;
                    cascades.push(Cascade { is_bundle, fields: Map::new(), targets: Vec::new(), ..bundle });
                }
                Ok::<_, String>(cascades)
            };
            let unreadable = |cause| vec![Err(format!("{file} may restrict its folder, and {cause}"))];
            folders
                .entry(folder.to_owned())
                .or_default()
                .extend(read().map_or_else(unreadable, |cascades| cascades.into_iter().map(Ok).collect()));
        }
        Ok(Self(folders))
    }

    pub(super) fn apply(&self, file: &str, layout: &Layout, restriction: &mut Restriction) -> Result<(), String> {
        for cascade in self.around(file) {
            let cascade = cascade.as_ref().map_err(Clone::clone)?;
            cascade.reach(file, layout).into_iter().for_each(|is_sure| restriction.add(&cascade.restriction, is_sure));
        }
        Ok(())
    }

    /// Adds the fields that `fields` lack.
    pub(super) fn fill(&self, file: &str, layout: &Layout, fields: &mut Map<String, Value>) {
        for cascade in self.around(file).flatten().filter(|cascade| cascade.reach(file, layout) == Some(true)) {
            for (key, value) in &cascade.fields {
                fields.entry(key).or_insert_with(|| value.clone());
            }
        }
    }

    fn around(&self, file: &str) -> impl Iterator<Item = &Result<Cascade, String>> {
        paths::folders_around(file).filter_map(|folder| self.0.get(folder)).flatten()
    }
}

impl Cascade {
    fn all(file: &str, value: &Value, ignored: &[String]) -> Result<Vec<Self>, String> {
        let items =
            value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter(|item| !item.is_null());
        items
            .map(|item| Self::new(file, item.as_object().ok_or("its `cascade` is not a list of fields")?, ignored))
            .collect()
    }

    fn new(file: &str, fields: &Map<String, Value>, ignored: &[String]) -> Result<Self, String> {
        let mut restriction = Restriction::default();
        restriction.read(fields, ignored)?;
        let target = fields.get("target").or(fields.get("_target")).and_then(Value::as_object);
        let path = target.and_then(|target| target.get("path")?.as_str());
        let shorter = path.into_iter().flat_map(|path| {
            let plain = path.match_indices('/').skip(1).map(|(slash, _)| path.split_at(slash));
            plain.filter(|(lead, rest)| !lead.contains(['{', '*']) && !rest.starts_with("/*")).map(|(_, rest)| rest)
        });
        Ok(Self {
            file: file.to_owned(),
            fields: fields.clone(),
            restriction,
            targets: path
                .into_iter()
                .chain(shorter)
                .map(|path| Pattern::new(&path.replace("{,/**}/", "/**/").replace("{,/**}", "{,/*,/**/*}")))
                .collect::<Result<_, _>>()?,
            is_conditional: target.is_some_and(|target| target.keys().any(|key| key != "path")),
            is_bundle: false,
        })
    }

    /// `None` if it is not for `file`, and otherwise whether it surely is.
    fn reach(&self, file: &str, layout: &Layout) -> Option<bool> {
        let ((folder, name), (own_folder, own_name)) = (paths::split(file), paths::split(&self.file));
        if self.is_bundle && folder == own_folder && name.starts_with("index.") {
            return None;
        }
        let language_of = |name| paths::extension(paths::without_extension(name));
        let is_sure = !self.is_conditional && (own_name.is_empty() || language_of(name) == language_of(own_name));
        if self.targets.is_empty() {
            return Some(is_sure);
        }
        let inside = layout.inside_mount(file);
        let page = inside.split_at(inside.len() - name.len()).0.to_owned() + name.split('.').next().unwrap_or_default();
        let page = format!("/{}", page.trim_end_matches("_index").trim_end_matches("/index").trim_end_matches('/'));
        if self.targets.first().is_some_and(|target| target.is_match(&page)) {
            return Some(is_sure);
        }
        // The language's folder, or the folder that holds the tree, may or may not be part of the target.
        let own = format!("/{}", paths::split(own_folder).1);
        let paths =
            page.match_indices('/').take(2).map(|(slash, _)| page.split_at(slash).1.to_owned()).chain([own + &page]);
        paths.into_iter().any(|path| self.targets.iter().any(|target| target.is_match(&path))).then_some(false)
    }
}
