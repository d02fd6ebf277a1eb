//! Hugo's `cascade`, by which a section sets fields for all that is below it, and its bundles, whose files belong to
//! their page. A cascade is honoured in any layout, since it may be a restriction, and so is MkDocs' `.meta.yml`.

use std::collections::HashMap;

use scopewell_page::paths;
use serde_json::{Map, Value};

use crate::error::IngestError;
use crate::format::Format;
use crate::front_matter::{FrontMatter, parse_yaml};
use crate::glob::{GlobRules, Globs, Stars};
use crate::layout::{Entry, Layout};
use crate::restriction::Restriction;
use crate::tree::Tree;

const GLOBS: GlobRules = GlobRules { stars: Stars::Double, has_braces: true, has_groups: false, ignores_case: true };
/// A generator's own fields, which a page or a nearer section can set otherwise. An audience is only ever narrowed.
const REPLACEABLE: [&str; 7] = ["_build", "build", "draft", "expirydate", "headless", "publishdate", "unpublishdate"];

/// For each folder.
pub(super) struct Cascades(HashMap<String, Vec<Result<Cascade, String>>>);

struct Cascade {
    /// The file that sets it.
    file: String,
    fields: Map<String, Value>,
    restriction: Restriction,
    /// What each field says that a page can set otherwise.
    replaceable: Vec<(String, Restriction)>,
    target: Target,
    is_bundle: bool,
}

#[derive(Default)]
struct Target {
    /// Its path, then the same without one more leading folder each, since the tree may be part of a site.
    paths: Option<Globs>,
    kinds: Option<Globs>,
    languages: Option<Globs>,
    is_for_production: bool,
    /// It has a condition that is not read, so it may not be meant for a given page.
    is_conditional: bool,
}

/// How cascades are read in one site.
struct Reading<'a> {
    ignored: &'a [String],
    lets_pages_override: bool,
}

impl Cascades {
    pub(super) fn read(tree: &Tree, layout: &Layout, ignored: &[String]) -> Result<Self, IngestError> {
        let reading = Reading { ignored, lets_pages_override: layout.conventions.lets_pages_override() };
        let mut folders = HashMap::<_, Vec<_>>::new();
        for file in tree.markers.iter().filter(|file| file.ends_with(".meta.yml")) {
            let fields = tree.settings_text(file).and_then(|text| parse_yaml(&text));
            let cascades = fields.and_then(|fields| reading.all("", &fields)).map_err(IngestError::in_file(file))?;
            folders.entry(paths::split(file).0.to_owned()).or_default().extend(cascades.into_iter().map(Ok));
        }
        for file in tree.files() {
            let (folder, name) = paths::split(file);
            let Some(format) = Format::of_text(file) else { continue };
            let is_bundle = name.starts_with("index.")
                && layout.entry(file, tree).is_some_and(|entry| layout.conventions.is_bundle(entry));
            if is_bundle || name.starts_with("_index.") {
                let cascades = match reading.in_page(tree, file, format, is_bundle) {
                    Ok(cascades) => cascades.into_iter().map(Ok).collect(),
                    Err(cause) => vec![Err(format!("{file} may restrict its folder, and {cause}"))],
                };
                folders.entry(folder.to_owned()).or_default().extend(cascades);
            }
        }
        let of_site = reading.all("", &layout.cascade).map_err(IngestError::in_file("the site's `cascade`"))?;
        folders.entry(String::new()).or_default().extend(of_site.into_iter().map(Ok));
        Ok(Self(folders))
    }

    /// `own` is the file's front matter.
    pub(super) fn apply(
        &self,
        file: &str,
        entry: Option<Entry<'_>>,
        own: &FrontMatter,
        restriction: &mut Restriction,
    ) -> Result<(), String> {
        let mut decided = Vec::new();
        for cascade in self.around(file) {
            let cascade = cascade.as_ref().map_err(Clone::clone)?;
            let Some(is_sure) = cascade.reach(file, entry) else { continue };
            restriction.add(&cascade.restriction, is_sure);
            for (key, said) in &cascade.replaceable {
                if own.field(key).is_none() && !decided.contains(&key) {
                    restriction.add(said, false);
                }
                decided.extend(is_sure.then_some(key));
            }
        }
        Ok(())
    }

    /// Adds the fields that a page lacks.
    pub(super) fn fill(&self, entry: Entry<'_>, front_matter: &mut FrontMatter) {
        for cascade in
            self.around(entry.file).flatten().filter(|cascade| cascade.reach(entry.file, Some(entry)) == Some(true))
        {
            for (key, value) in &cascade.fields {
                if front_matter.field(key).is_none() {
                    front_matter.0.insert(key.clone(), value.clone());
                }
            }
        }
    }

    /// The nearest first.
    fn around(&self, file: &str) -> impl Iterator<Item = &Result<Cascade, String>> {
        paths::folders_around(file).filter_map(|folder| self.0.get(folder)).flatten()
    }
}

impl Reading<'_> {
    fn in_page(&self, tree: &Tree, file: &str, format: Format, is_bundle: bool) -> Result<Vec<Cascade>, String> {
        let fields = format.split(&tree.text(file)?)?.0.0;
        let mut cascades = Vec::new();
        for (_, cascade) in
            fields.iter().filter(|(key, _)| strsim::damerau_levenshtein(&key.to_lowercase(), "cascade") <= 1)
        {
            cascades.extend(self.all(file, cascade)?);
        }
        if is_bundle {
            let mut restriction = Restriction::default();
            restriction.read(&fields, self.ignored)?;
            restriction.is_partial = true;
            let target = Target { is_for_production: true, ..Target::default() };
            let (file, fields, replaceable) = (file.to_owned(), Map::new(), Vec::new());
            cascades.push(Cascade { file, fields, restriction, replaceable, target, is_bundle });
        }
        Ok(cascades)
    }

    fn all(&self, file: &str, value: &Value) -> Result<Vec<Cascade>, String> {
        let items =
            value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter(|item| !item.is_null());
        items.map(|item| self.one(file, item.as_object().ok_or("its `cascade` is not a list of fields")?)).collect()
    }

    fn one(&self, file: &str, fields: &Map<String, Value>) -> Result<Cascade, String> {
        let (mut restriction, mut replaceable) = (Restriction::default(), Vec::new());
        for (key, value) in fields {
            let mut said = Restriction::default();
            said.read(&Map::from_iter([(key.clone(), value.clone())]), self.ignored)?;
            if self.lets_pages_override && REPLACEABLE.contains(&&*key.to_lowercase()) {
                replaceable.push((key.to_lowercase(), said));
            } else {
                restriction.add(&said, true);
            }
        }
        let target = Target::read(fields.get("target").or(fields.get("_target")).unwrap_or(&Value::Null))?;
        Ok(Cascade {
            file: file.to_owned(),
            fields: fields.clone(),
            restriction,
            replaceable,
            target,
            is_bundle: false,
        })
    }
}

impl Target {
    fn read(target: &Value) -> Result<Self, String> {
        let text = |key: &str| target.get(key).and_then(Value::as_str);
        let globs = |key: &str| text(key).map(|pattern| GLOBS.compile([pattern])).transpose();
        let with_shorter = |path: &str| {
            let splits = path.match_indices('/').skip(1).map(|(slash, _)| path.split_at(slash));
            let shorter = splits.filter(|(lead, rest)| !lead.contains(['{', '*']) && !rest.starts_with("/*"));
            GLOBS.compile([path].into_iter().chain(shorter.map(|(_, rest)| rest)))
        };
        let mut keys = target.as_object().into_iter().flat_map(Map::keys);
        Ok(Self {
            paths: text("path").map(with_shorter).transpose()?,
            kinds: globs("kind")?,
            languages: globs("lang")?,
            is_for_production: globs("environment")?.is_none_or(|environments| environments.matches("production")),
            is_conditional: keys
                .any(|key| !matches!(key.as_str(), "path" | "kind" | "lang" | "environment") || text(key).is_none()),
        })
    }
}

impl Cascade {
    /// `None` if it is not for `file`, and otherwise whether it surely is.
    fn reach(&self, file: &str, entry: Option<Entry<'_>>) -> Option<bool> {
        let ((folder, name), (own_folder, own_name)) = (paths::split(file), paths::split(&self.file));
        let Target { paths: targets, kinds, languages, is_for_production, is_conditional } = &self.target;
        if !is_for_production || (self.is_bundle && folder == own_folder && name.starts_with("index.")) {
            return None;
        }
        let inside =
            entry.map_or_else(|| file.to_owned(), |entry| format!("{}{}", entry.mount.route_prefix, entry.inside));
        let page = paths::split(&inside).0.to_owned() + name.split('.').next().unwrap_or_default();
        let kind = match page.as_str() {
            "_index" => "home",
            _ if name.starts_with("_index.") => "section",
            _ => "page",
        };
        let language_of = |name| paths::extension(paths::without_extension(name));
        let of_mount = entry.and_then(|entry| Some(entry.mount.language.as_ref()?.to_string()));
        let language = Some(language_of(name)).filter(|suffix| !suffix.is_empty()).or(of_mount);
        let is_in_language = languages.as_ref().map_or(Some(true), |languages| Some(languages.matches(&language?)));
        if kinds.as_ref().is_some_and(|kinds| !kinds.matches(kind)) || is_in_language == Some(false) {
            return None;
        }
        let is_sure = !is_conditional
            && is_in_language.is_some()
            && (own_name.is_empty() || language_of(name) == language_of(own_name));
        let Some(targets) = targets else { return Some(is_sure) };
        let page = format!("/{}", page.trim_end_matches("_index").trim_end_matches("/index").trim_end_matches('/'));
        if targets.first_match(&page) == Some(0) {
            return Some(is_sure);
        }
        // The language's folder, or the folder that holds the tree, may or may not be part of the target.
        let own = format!("/{}", paths::split(own_folder).1);
        let paths =
            page.match_indices('/').take(2).map(|(slash, _)| page.split_at(slash).1.to_owned()).chain([own + &page]);
        paths.into_iter().any(|path| targets.matches(&path)).then_some(false)
    }
}
