//! `::: a.b.C` shows what mkdocstrings would.

use super::*;

const PACKAGE: &str = r#""""Lamps."""
from os import path
from ._core import Lamp, light as light
from . import extras
__all__ = ["Lamp", "light", "LIMIT", "bare"]
LIMIT: int = 100
"""Most watts."""
def bare(): ...
"#;

const CORE: &str = r#"
class Base:
    def inherited(self):
        """From the base."""

class Lamp(Base):
    """A lamp.

    # Care

    Dust it.
    """
    def __init__(self, watts: int = 60):
        """Makes one.

        Args:
            watts: Its power.
        """
        self.watts = watts
        """How strong."""
        in_body = "BODY"

    @property
    def is_lit(self) -> bool:
        """Whether it shines."""
    @is_lit.setter
    def is_lit(self, value): ...

    async def dim(self, level: float,  # COMMENT
                  *, slowly=[
                      1,  # COMMENT
                  ]) -> None:
        """Dims it. <!-- COMMENT -->

        Args:
            level (float): How far,
                from 0 to 1.
        """
        return "BODY"

    def undocumented(self): ...
    def _private(self):
        """PRIVATE"""

def light(*lamps):
    """Lights them.

    Examples:
        >>> light(lamp)
        True

    Raises:
        ValueError: If one is broken.
    """
"#;

fn site(options: &str, page: &str, core: &str) -> Site {
    let config = format!("plugins:\n- mkdocstrings:\n    handlers:\n      python:\n        options: {{{options}}}");
    read(&[
        ("mkdocs.yml", &config),
        ("docs/a.md", page),
        ("src/acme/__init__.py", PACKAGE),
        ("src/acme/_core.py", core),
    ])
}

fn anchors(options: &str, source: &str) -> String {
    let site = site(options, source, CORE);
    let anchors = page(&site, "a").headings.iter().filter_map(|heading| heading.anchor.strip_prefix("acme."));
    anchors.collect::<Vec<_>>().join(" ")
}

#[test]
fn a_package_shows_its_public_members_with_their_signatures_and_docstrings() {
    let site = site("", "::: acme", CORE);
    let text = &page(&site, "a").text;
    assert_has(
        text,
        &[
            "## `acme`\n\nLamps.\n\n### `LIMIT`\n\n```python\nLIMIT: int = 100\n```\n\nMost watts.",
            "Bases: `Base`\n\nA lamp.\n\n#### Care",
            "\n#### `Lamp.dim`\n\n```python\nasync def dim(level: float, *, slowly=[1]) -> None\n```",
            "**Parameters**\n\n- `level` (`float`): How far,\n  from 0 to 1.\n\n### `light`",
            "property is_lit: bool",
            "```pycon\n>>> light(lamp)\nTrue\n```",
            "**Raises**\n\n- `ValueError`: If one is broken.",
        ],
    );
    for unseen in ["BODY", "COMMENT", "PRIVATE", "undocumented", "inherited", "bare", "path"] {
        assert!(!text.contains(unseen), "{unseen} is in {text}");
    }
    assert_eq!(warnings(&site), "");
}

#[test]
fn options_choose_the_members_and_their_order() {
    let own = |options: &str| format!("::: acme.Lamp\n    options:\n      {options}");
    for (global, source, expected) in [
        ("", own("x: 1"), "Lamp Lamp.is_lit Lamp.watts Lamp.__init__ Lamp.dim"),
        (
            "members_order: source, group_by_category: false",
            own("x: 1"),
            "Lamp Lamp.__init__ Lamp.watts Lamp.is_lit Lamp.dim",
        ),
        ("filters: ['!^_']", own("inherited_members: true"), "Lamp Lamp.is_lit Lamp.watts Lamp.dim Lamp.inherited"),
        ("filters: ['!^_']", own("filters: ['^_p']"), "Lamp Lamp._private"),
        ("filters: ['!.', '^und']", own("show_if_no_docstring: yes"), "Lamp Lamp.undocumented"),
        ("", own("members: false"), "Lamp"),
        ("", own("members: [undocumented, dim]"), "Lamp Lamp.undocumented Lamp.dim"),
        ("", "::: acme.Lamp\n\n    options:\n\n      members:\n      - dim".to_owned(), "Lamp Lamp.dim"),
        ("", "::: acme.Lamp\n    selection:\n      members: [dim]".to_owned(), "Lamp Lamp.dim"),
        ("filters: ['!^[iwd]|^_p']", own("merge_init_into_class: true"), "Lamp"),
        ("", "### ::: acme.Lamp.dim".to_owned(), "Lamp.dim"),
    ] {
        assert_eq!(anchors(global, &source), expected, "{global} {source}");
    }
}

#[test]
fn a_merged_constructor_gives_its_class_a_signature_and_parameters() {
    let site =
        site("merge_init_into_class: true, docstring_options: {ignore_init_summary: true}", "::: acme.Lamp", CORE);
    let text = &page(&site, "a").text;
    assert_has(text, &["class Lamp(watts: int = 60)", "- `watts`: Its power."]);
    assert!(!text.contains("Makes one"));
}

#[test]
fn what_an_option_switches_off_is_left_out() {
    let options = "show_docstring_raises: false, show_attribute_values: false, show_source: false, show_bases: false";
    let site = site(options, "::: acme", CORE);
    let text = &page(&site, "a").text;
    assert_has(
        text,
        &["Lights them.", "```python\nLIMIT\n```", "def __init__(watts=60)", "- `watts` (`int`): Its power."],
    );
    assert!(!text.contains("broken") && !text.contains("Base"), "{text}");
}

#[test]
fn options_that_cannot_be_read_show_nothing_and_are_named() {
    for (options, cause) in [("members: [dim", "its options cannot be read"), ("filters: ['^(?!_)']", "the filter")] {
        let site = site("", &format!("Before\n\n::: acme.Lamp\n    options:\n      {options}\n"), CORE);
        assert_eq!(page(&site, "a").text, "Before\n\nAPI reference: `acme.Lamp`\n");
        assert_has(&warnings(&site), &["left out `::: acme.Lamp`", cause]);
    }
}

#[test]
fn each_style_of_docstring_gives_the_same_lists() {
    for (style, docstring) in [
        ("google", "Args:\n    level (int): How far.\n\nReturns:\n    Whether it did."),
        ("numpy", "Parameters\n----------\nlevel : int\n    How far.\n\nReturns\n-------\nbool\n    Whether it did."),
        ("sphinx", ":param level: How far.\n:type level: int\n:returns: Whether it did."),
    ] {
        let core =
            format!("def light(level):\n    \"\"\"Lights.\n\n    {}\n    \"\"\"", docstring.replace('\n', "\n    "));
        let site = site(&format!("docstring_style: {style}"), "::: acme.light", &core);
        let expected = "Lights.\n\n**Parameters**\n\n- `level` (`int`): How far.\n\n**Returns**\n\n";
        assert_has(&page(&site, "a").text, &[expected, "Whether it did."]);
    }
}

#[test]
fn documentation_in_annotations_is_shown_if_the_site_has_the_extension_for_it() {
    let core = "def light(level: Annotated[int, Doc('''\n    How far.\n    ''')] = 1):\n    'Lights.'";
    let text = |options| page(&site(options, "::: acme.light", core), "a").text.clone();
    assert_has(&text("extensions: [griffe_typingdoc]"), &["def light(level: int = 1)", "- `level`: How far."]);
    assert!(!text("").contains("How far"));
}

#[test]
fn overloads_and_a_dataclasses_fields_become_signatures() {
    let core = "@overload\ndef light(a: int) -> int: ...\n@overload\ndef light(a: str) -> str: ...\n\
        def light(a):\n    'Lights.'\n@dataclass\nclass Base:\n    name: str\n@dataclass\nclass Lamp(Base):\n    'A lamp.'\n    \
        kind: ClassVar[str] = 'x'\n    age: int = field(init=False)\n    _: KW_ONLY\n    tags: list = field(default_factory=list)";
    let site = site("merge_init_into_class: true", "::: acme", core);
    let expected =
        ["def light(a: int) -> int\ndef light(a: str) -> str\n", "class Lamp(name: str, *, tags: list = list())"];
    assert_has(&page(&site, "a").text, &expected);
}

#[test]
fn submodules_are_shown_only_when_asked_for() {
    let files = |page| {
        [
            ("mkdocs.yml", "plugins: [mkdocstrings]"),
            ("docs/a.md", page),
            ("acme/__init__.py", "'Top.'"),
            ("acme/tools.py", "def cut():\n    'Cuts.'"),
            ("acme/_inner.py", "'PRIVATE'"),
        ]
    };
    assert_eq!(page(&read(&files("::: acme")), "a").text, "## `acme`\n\nTop.\n");
    let site = read(&files("::: acme\n    options: {show_submodules: true}"));
    assert_has(&page(&site, "a").text, &["### `acme.tools`\n\n#### `cut`"]);
    assert!(!page(&site, "a").text.contains("PRIVATE"));
}

#[test]
fn an_extension_that_may_hide_members_is_named() {
    assert_has(&warnings(&site("extensions: [scripts/hide.py]", "::: acme.light", CORE)), &["`scripts/hide.py`"]);
}
