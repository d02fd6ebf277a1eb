//! autodoc's directives show what Sphinx would.

use super::*;

const MODULE: &str = r#""""Lamps.

.. COMMENT
"""
from os.path import join
from .base import Base

#: Most watts.
LIMIT = 100
TOKEN = "VALUE"  #: :meta hide-value:
# COMMENT
plain = 1

class Lamp(Base):
    """A :class:`Base` that shines."""

    #: Its colour,
    #: by name.
    colour: str = "white"
    made = compute("VALUE")
    """Made later."""

    def __init__(self, watts=60):
        """Makes one."""
        self.watts = watts  #: How strong.
        self.unmentioned = "BODY"

    def dim(self, level: int) -> bool:
        """Dims it.

        :param level: How far.
        :raises ValueError: If it is off.
        :meta public:
        """

    def overridden(self): ...
    def undocumented(self): ...
    def marked(self):
        """PRIVATE

        :meta private:
        """
    def _private(self):
        """PRIVATE"""
    def __len__(self):
        """Its bulbs."""
    darken = dim

def light(lamp):
    """Lights it, e.g. at night. More follows.

    Args:
        lamp (Lamp): Which one.

    Todo:
        COMMENT
    """
"#;

const BASE: &str =
    "class Base:\n    def inherited(self):\n        'Handed down.'\n    def overridden(self):\n        'From above.'";

fn site(config: &str, file: &str, source: &str) -> Site {
    let config = format!("extensions = ['sphinx.ext.autodoc', 'myst_parser']\n{config}");
    let pages = [("docs/conf.py", config.as_str()), ("docs/index.rst", "Top\n==="), (file, source)];
    read(&[&pages[..], &[("acme/__init__.py", MODULE), ("acme/base.py", BASE)]].concat())
}

fn text(config: &str, source: &str) -> String {
    page(&site(config, "docs/a.rst", source), "a").text.clone()
}

#[test]
fn a_module_shows_its_own_documented_members() {
    let site = site("", "docs/a.rst", "API\n===\n\n.. automodule:: acme\n   :members:\n   :exclude-members: light");
    let text = &page(&site, "a").text;
    assert_has(
        text,
        &[
            "## `LIMIT`\n\n```python\nLIMIT = 100\n```\n\nMost watts.",
            "```python\nclass Lamp(watts=60)\n```\n\nA `Base` that shines.",
            "colour: str = \"white\"\n```\n\nIts colour, by name.",
            "### `Lamp.dim`\n\n```python\ndef dim(level: int) -> bool\n```\n\nDims it.\n\n**Parameters**\n\n- `level`: How far.",
            "def darken(level: int) -> bool",
            "def overridden()\n```\n\nFrom above.",
            "How strong.",
            "Made later.",
        ],
    );
    for unseen in
        ["COMMENT", "BODY", "PRIVATE", "VALUE", "undocumented", "unmentioned", "plain", "meta", "Handed", "Makes"]
    {
        assert!(!text.contains(unseen), "{unseen} is in {text}");
    }
    assert_eq!((&*page(&site, "a").headings[1].anchor, &*warnings(&site)), ("module-acme", ""));
}

#[test]
fn options_and_their_defaults_choose_the_members() {
    const ALL: &str = "colour darken dim made overridden watts";
    for (config, options, expected) in [
        ("", "", ""),
        ("", ":members:", ALL),
        ("", ":members: dim, inherited", "dim inherited"),
        ("", ":members:\n:undoc-members:", "colour darken dim made overridden undocumented watts"),
        ("", ":inherited-members:", "colour darken dim inherited made overridden watts"),
        ("", ":inherited-members: Base", ALL),
        ("", ":special-members: __len__", "__len__"),
        ("", ":members:\n:private-members:", "_private colour darken dim made marked overridden watts"),
        ("autodoc_member_order = 'bysource'", ":members:", "colour made watts dim overridden darken"),
        ("autodoc_default_options = {'members': True}", "", ALL),
        ("autodoc_default_options = {'members': None}", ":no-members:", ""),
        (
            "autodoc_default_options = {'exclude-members': 'dim, made'}",
            ":members:\n:exclude-members: +watts",
            "colour darken overridden",
        ),
        ("import os\nautodoc_default_options = {'members': os.getenv('A')}", "", ""),
    ] {
        let source = format!(".. currentmodule:: acme\n.. autoclass:: Lamp\n   {}", options.replace('\n', "\n   "));
        let site = site(config, "docs/a.rst", &source);
        let anchors = page(&site, "a").headings.iter().filter_map(|heading| heading.anchor.strip_prefix("acme.Lamp."));
        assert_eq!(anchors.collect::<Vec<_>>().join(" "), expected, "{config} {options}");
    }
}

#[test]
fn objects_inside_a_class_and_those_written_by_hand_get_their_whole_path_as_anchor() {
    let source = "API\n===\n\n.. module:: acme\n\n.. autoclass:: Lamp\n\n   .. automethod:: dim\n\n   .. attribute:: extra\n\n\
                  .. autoattribute:: Lamp.colour\n.. autodata:: LIMIT\n.. function:: by_hand(a)";
    let site = site("", "docs/a.rst", source);
    let headings = page(&site, "a").headings.iter().map(|heading| format!("{} {}", heading.level, heading.anchor));
    let expected =
        "1 api, 2 acme.Lamp, 3 acme.Lamp.dim, 3 acme.Lamp.extra, 2 acme.Lamp.colour, 2 acme.LIMIT, 2 acme.by_hand";
    assert_eq!(headings.collect::<Vec<_>>().join(", "), expected);
}

#[test]
fn the_configuration_says_what_a_class_and_a_signature_show() {
    assert_has(&text("autoclass_content = 'both'", ".. autoclass:: acme.Lamp"), &["that shines.\n\nMakes one."]);
    assert!(!text("autoclass_content = 'init'", ".. autoclass:: acme.Lamp").contains("shines"));
    assert_has(&text("autodoc_typehints = 'none'", ".. automethod:: acme.Lamp.dim"), &["def dim(level)\n"]);
    assert_has(&text("", ".. automethod:: acme.Lamp.dim(amount)"), &["def dim(amount)\n"]);
}

#[test]
fn napoleon_reads_sections_and_keeps_a_todo_hidden() {
    let text = text("extensions.append('sphinx.ext.napoleon')", ".. autofunction:: acme.light");
    assert_has(&text, &["**Parameters**\n\n- `lamp` (`Lamp`): Which one."]);
    assert!(!text.contains("COMMENT"));
}

#[test]
fn myst_has_the_same_directives_under_its_own_headings() {
    let site = site("", "docs/a.md", "# API\n\n## Use\n\n```{eval-rst}\n.. autofunction:: acme.light\n```");
    assert_has(&page(&site, "a").text, &["## Use\n\n### `acme.light`\n\n```python\ndef light(lamp)\n```"]);
}

#[test]
fn a_summary_has_first_sentences_and_then_the_pages_that_the_build_would_make() {
    let table = "| Name | Summary |\n| --- | --- |\n| `light` | Lights it, e.g. at night. |\n";
    let source = |option| format!(".. autosummary::\n   {option}\n\n   ~acme.light");
    assert_eq!(text("", &source("")), table);
    assert_has(&text("", &source(":toctree: made")), &[table, "More follows."]);
    assert_eq!(text("exclude_patterns = ['made']", &source(":toctree: made")), table);
}

#[test]
fn no_docstring_is_shown_until_a_hook_that_skips_members_is_settled() {
    let config = "extensions = ['sphinx.ext.autodoc']\ndef setup(app):\n    app.connect('autodoc-skip-member', skip)";
    let with = |settings| {
        let pages = [("docs/conf.py", config), ("docs/index.rst", ".. autoclass:: acme.Lamp\n   :members:")];
        let code = [("acme/__init__.py", MODULE), ("acme/base.py", BASE), ("scopewell.toml", settings)];
        read(&[&pages[..], &code].concat())
    };
    assert_has(&page(&with("settled = ['setup']"), "index").text, &["Dims it"]);
    let unsettled = with("");
    assert!(!page(&unsettled, "index").text.contains("Dims it"));
    assert_has(&warnings(&unsettled), &["conf.py:3", "this hook", "settled = [\"setup\"]"]);
}
