//! Extensions and hooks, which can do what no setting shows.

use scopewell_page::paths;

use crate::generators::survey::Survey;
use crate::unknowns::Place;

scopewell_page::patterns! {
    MAKES_PAGES = r"\A(?:autoapi\.extension|autodoc2|sphinx_gallery\.gen_gallery|sphinxcontrib\.apidoc|sphinx\.ext\.apidoc|exhale|sphinx_automodapi\.automodapi|sphinxcontrib\.collections)\z";
    MAY_HIDE_PAGES = r"(?i)exclu|external_toc|multiproject|private|draft|ablog";
    HIDING_SETTING = r"\b(?:exclude|include)_patterns\b";
    /// An event whose handler can drop a page or change its text, or a directive that shows nothing.
    HIDING_CODE = r#"["'](?:source-read|include-read|env-before-read-docs|env-get-outdated|autodoc-skip-member|autodoc-process-docstring)["']|\breturn \[\]"#;
}

/// `place` is where `conf.py` lists the extension.
pub(super) fn report(survey: &Survey<'_>, name: &str, place: &Place) {
    let what = format!("the extension `{name}`");
    if MAKES_PAGES.is_match(name) {
        survey.unknowns.build_only(place, name, &what);
    } else if let Some(file) = own_file(survey, name) {
        let text = survey.tree.settings_text(file).unwrap_or_default();
        match HIDING_SETTING.find(&text) {
            Some(setting) => survey.unknowns.stop(
                &Place::of_word(file, &text, setting.as_str()),
                name,
                &format!("{what} changes `{}`", setting.as_str()),
            ),
            None => report_hooks(survey, file, name),
        }
    } else if MAY_HIDE_PAGES.is_match(name) {
        survey.unknowns.may_hide(place, name, &what);
    }
}

/// `name` is the one by which `scopewell.toml` settles it.
pub(super) fn report_hooks(survey: &Survey<'_>, file: &str, name: &str) {
    let text = survey.tree.settings_text(file).unwrap_or_default();
    if let Some(code) = HIDING_CODE.find(&text).filter(|_| text.contains(".connect(") || text.contains("add_directive"))
    {
        survey.unknowns.may_hide(&Place::of_word(file, &text, code.as_str()), name, "this hook or directive");
    }
}

/// Whether `conf.py`, or one of the site's own `extensions`, has a hook that picks the members of an API reference and
/// that `scopewell.toml` has not settled.
pub(super) fn skips_members(survey: &Survey<'_>, extensions: &[String]) -> bool {
    let configuration = survey.path("conf.py");
    let own = extensions.iter().filter_map(|name| Some((own_file(survey, name)?, name.as_str())));
    own.chain([(configuration.as_str(), "setup")]).any(|(file, name)| {
        !survey.unknowns.is_settled(name)
            && survey.tree.settings_text(file).is_ok_and(|text| text.contains("autodoc-skip-member"))
    })
}

/// The file of an extension that the site keeps beside its pages.
fn own_file<'t>(survey: &Survey<'t>, name: &str) -> Option<&'t str> {
    let path = name.replace('.', "/");
    let endings = [format!("/{path}.py"), format!("/{path}/__init__.py")];
    let is_it = |file: &&str| endings.iter().any(|ending| format!("/{file}").ends_with(ending));
    survey.tree.under(paths::split(survey.folder).0).filter(|file| file.ends_with(".py")).find(is_it)
}
