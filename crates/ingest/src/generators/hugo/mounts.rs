//! The folders of content, and the files that each admits.

use scopewell_page::language::language_named;
use scopewell_page::paths;
use serde_json::Value;

use super::configuration::main_language;
use crate::error::IngestError;
use crate::generators::survey::{Survey, one_or_many, text_at, texts};
use crate::glob::{GlobRules, Globs, Stars};
use crate::layout::Mount;

const GLOBS: GlobRules = GlobRules { stars: Stars::Double, has_braces: true, has_groups: false, ignores_case: true };

/// A mount, its filter, and the key of its language.
type Mounted = (Mount, (Filter, Option<String>));

/// Patterns in order, each of which admits or refuses. The first that matches decides.
#[derive(Default)]
pub(super) struct Filter {
    globs: Globs,
    admits: Vec<bool>,
}

pub(super) fn read(survey: &Survey<'_>, file: Option<&str>, config: &Value) -> Result<Vec<Mounted>, IngestError> {
    let mut mounted = declared(survey, file.unwrap_or_default(), config)?;
    if mounted.is_empty() {
        mounted = usual(survey, file.is_some(), config);
    }
    // Sites mount the main language's folder in the others too, for pages that are not translated.
    let main = main_language(config);
    mounted.sort_by_key(|(_, (_, language))| language.as_ref().is_some_and(|language| *language != main));
    for (part, (mount, (_, language))) in mounted.iter_mut().enumerate() {
        (mount.part, mount.language) = (part, language.as_deref().and_then(language_named));
    }
    Ok(mounted)
}

fn usual(survey: &Survey<'_>, has_configuration: bool, config: &Value) -> Vec<Mounted> {
    let folder_of = |settings: &Value| paths::join_folder(survey.folder, text_at(settings, "/contentdir")?);
    let content = folder_of(config).unwrap_or_else(|| survey.path(if has_configuration { "content/" } else { "" }));
    let mounted =
        |folder: String, language: Option<&str>| (Mount::at(folder), (Filter::default(), language.map(str::to_owned)));
    let mut all = Vec::new();
    let languages = config.get("languages").and_then(Value::as_object);
    let mut shares_content = languages.is_none_or(|languages| !languages.contains_key(&main_language(config)));
    for (name, settings) in languages.into_iter().flatten() {
        let own = folder_of(settings).filter(|folder| *folder != content);
        shares_content |= own.is_none();
        all.push(mounted(own.unwrap_or_else(|| format!("{content}{name}/")), Some(name)));
    }
    if shares_content {
        all.push(mounted(content, None));
    }
    all
}

fn declared(survey: &Survey<'_>, file: &str, config: &Value) -> Result<Vec<Mounted>, IngestError> {
    let target_of =
        |mount: &Value| paths::join_folder("", text_at(mount, "/target")?)?.strip_prefix("content/").map(str::to_owned);
    for import in one_or_many(config.pointer("/module/imports")) {
        if let Some(path) = text_at(import, "/path")
            .filter(|_| one_or_many(import.get("mounts")).iter().any(|mount| target_of(mount).is_some()))
        {
            survey.unknowns.build_only(&survey.place_of(file, path), path, &format!("the module `{path}`"));
        }
    }
    let mut all = Vec::new();
    for mount in one_or_many(config.pointer("/module/mounts")) {
        let (Some(source), Some(target)) = (text_at(mount, "/source"), target_of(mount)) else { continue };
        let folder = paths::join_folder(survey.folder, source);
        let Some(folder) = folder.filter(|folder| survey.tree.has_under(folder)) else {
            let what = format!("the mount `{source}`, which is no folder in the tree");
            survey.unknowns.build_only(&survey.place_of(file, source), source, &what);
            continue;
        };
        let language = text_at(mount, "/lang").or_else(|| texts(mount.pointer("/sites/matrix/languages")).next());
        let language = language.filter(|name| language_named(name).is_some()).map(str::to_lowercase);
        let filter = Filter::read(mount).map_err(IngestError::in_file(file))?;
        all.push((
            Mount { path_prefix: target.clone(), route_prefix: target, ..Mount::at(folder) },
            (filter, language),
        ));
    }
    Ok(all)
}

impl Filter {
    fn read(mount: &Value) -> Result<Self, String> {
        let ordered = texts(mount.get("files"))
            .map(|pattern| pattern.strip_prefix("! ").map_or((pattern, true), |rest| (rest, false)));
        let included = texts(mount.get("includefiles")).map(|pattern| (pattern, true));
        let excluded = texts(mount.get("excludefiles")).map(|pattern| (pattern, false));
        let (mut patterns, mut admits) = (Vec::new(), Vec::new());
        for (pattern, is_admitted) in ordered.chain(included).chain(excluded) {
            let pattern = format!("/{}", pattern.trim_start_matches("./").trim_matches('/'));
            // Hugo's matcher lets `**` stand for no folder where nothing after it is a wildcard.
            let at_top =
                pattern.strip_prefix("/**").filter(|rest| !rest.contains(['*', '?', '{', '['])).map(str::to_owned);
            // A pattern that admits also admits the folders on the way to its files.
            let folders = paths::folders_around(&pattern).filter(|_| is_admitted).map(|folder| format!("{folder}."));
            for pattern in folders.chain(at_top).chain([pattern.clone()]) {
                patterns.push(pattern);
                admits.push(is_admitted);
            }
        }
        Ok(Self { globs: GLOBS.compile(patterns)?, admits })
    }

    pub(super) fn admits(&self, file: &str) -> bool {
        let path = format!("/{file}");
        let decide = |path: &str| self.globs.first_match(path).and_then(|position| self.admits.get(position).copied());
        let by_default = !self.admits.contains(&true);
        let mut folders = paths::folders_around(&path).filter(|folder| folder.len() > 1);
        let admits_folder = |folder: &str| {
            decide(folder.trim_end_matches('/')).or_else(|| decide(&format!("{folder}.")).filter(|admits| *admits))
        };
        decide(&path).unwrap_or(by_default) && folders.all(|folder| admits_folder(folder).unwrap_or(by_default))
    }
}
