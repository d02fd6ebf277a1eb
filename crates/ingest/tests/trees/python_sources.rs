//! Where an API reference finds its Python source, who may see it, and what bounds it.

use std::fs;
use std::sync::{Arc, Mutex};

use scopewell_ingest::Lookout;

use super::changes::written_after;
use super::*;

const SEND: &str = "def send():\n    'Sends.'";
const SPHINX: [(&str, &str); 3] =
    [("docs/conf.py", ""), ("docs/index.rst", ".. automodule:: acme\n   :members:"), (".git/HEAD", "")];

/// The site with `files` beside it, read from the repository and from its documentation folder alone.
fn both_ways(files: &[(&str, &str)]) -> [Site; 2] {
    let folder = write(&[&SPHINX[..], files].concat());
    ["", "docs"].map(|named| read_site(&folder.path().join(named), &Options::default()).unwrap())
}

fn in_mkdocs(files: &[(&str, &str)]) -> Site {
    read(&[&[("mkdocs.yml", "plugins: [mkdocstrings]"), ("docs/a.md", "::: acme"), ("docs/b.md", "B")], files].concat())
}

#[test]
fn a_package_is_found_as_projects_lay_it_out() {
    for files in [
        &[("acme.py", SEND)][..],
        &[("src/acme/__init__.py", SEND)],
        &[("acme/__init__.pyi", SEND)],
        &[("packages/client/pyproject.toml", ""), ("packages/client/src/acme/__init__.py", SEND)],
        &[
            ("docs/conf.py", "import os, sys\nsys.path.insert(0, os.path.abspath('../back/end'))"),
            ("back/end/acme.py", SEND),
        ],
        &[
            ("docs/conf.py", "TOP = Path(__file__).parents[1] / 'back'\nsys.path.append(str(TOP / 'end'))"),
            ("back/end/acme.py", SEND),
        ],
        &[("acme.py", "\u{FEFF}def send():\r\n\t'''Sends.\r\n\t'''\r\n")],
    ] {
        for site in both_ways(files) {
            assert_has(&page(&site, "index").text, &["def send()", "Sends."]);
        }
    }
    let config = "plugins:\n  mkdocstrings: {handlers: {python: {paths: [back]}}}";
    let site = in_mkdocs(&[("mkdocs.yml", config), ("back/acme.py", SEND), ("acme.py", "'Another.'")]);
    assert_has(&page(&site, "a").text, &["Sends."]);
}

#[test]
fn exports_are_followed_through_stars_and_other_modules_lists() {
    let [site, _] = both_ways(&[
        (
            "acme/__init__.py",
            "from .a import *\nfrom . import a\nfrom .b.c import cut as trim\n__all__ = a.__all__ + ['x']\n__all__ += ['trim']\n__all__.remove('x')",
        ),
        ("acme/a.py", "__all__ = ['send']\ndef send():\n    'Sends.'\ndef unlisted():\n    'UNLISTED'"),
        ("acme/b/c.py", "def cut(a):\n    'Cuts.'"),
        ("acme/b/c.pyi", "def cut(a: int) -> str: ..."),
    ]);
    let text = &page(&site, "index").text;
    assert_has(text, &["Sends.", "def trim(a: int) -> str\n```\n\nCuts."]);
    assert_eq!((text.contains("UNLISTED"), &*warnings(&site)), (false, ""));
}

#[test]
fn a_restricted_or_excluded_file_adds_nothing_to_a_wider_page() {
    let package = ("acme/__init__.py", "from .open import *\nfrom .secret import wipe\n__all__ = ['send', 'wipe']");
    let (open, secret) = (("acme/open.py", SEND), ("acme/secret.py", "def wipe():\n    'Wipes.'"));
    let texts = |files: &[(&str, &str)]| both_ways(files).map(|site| page(&site, "index").text.clone());
    assert!(texts(&[package, open, secret]).iter().all(|text| text.contains("Wipes.")));
    let without = texts(&[package, open]);
    assert_has(&without[1], &["Sends."]);
    for rules in [
        ("scopewell.toml", "exclude = ['acme/secret.py']"),
        ("scopewell.toml", "[[audience]]\npath = 'acme/secret.py'\ngroups = ['staff']"),
        ("acme/scopewell.toml", "[[audience]]\npath = 'secret.py'\ngroups = ['staff']"),
    ] {
        let stub = ("acme/secret.pyi", "def wipe():\n    'Wipes.'");
        assert_eq!(texts(&[package, open, secret, stub, rules]), without, "{rules:?}");
    }
    let for_staff = ("scopewell.toml", "[[audience]]\npath = ['acme/secret.py', 'docs']\ngroups = ['staff']");
    assert!(texts(&[package, open, secret, for_staff]).iter().all(|text| text.contains("Wipes.")));
}

#[test]
fn a_rule_above_the_named_folder_holds_for_source_between_the_two() {
    let read_with_rules = |rules| {
        let files =
            [(".git/HEAD", ""), ("scopewell.toml", rules), ("client/acme.py", SEND), ("client/docs/conf.py", "")];
        let folder = write(&[&files[..], &[("client/docs/index.rst", ".. autofunction:: acme.send")]].concat());
        page(&read_site(&folder.path().join("client/docs"), &Options::default()).unwrap(), "index").text.clone()
    };
    assert_has(&read_with_rules(""), &["Sends."]);
    assert_eq!(read_with_rules("exclude = ['client/acme.py']"), "API reference: `acme.send`\n");
}

#[test]
fn source_outside_the_project_is_not_read_and_no_include_reaches_what_is_beside_the_site() {
    let conf = ("repo/docs/conf.py", "import sys\nsys.path.insert(0, '../../other')");
    let index = ".. autofunction:: near.send\n.. autofunction:: far.send\n.. autofunction:: linked.send\n\n.. literalinclude:: ../near.py";
    let far = ("other/far.py", "def send():\n    'FAR'");
    let folder = write(&[conf, ("repo/docs/index.rst", index), ("repo/.git/HEAD", ""), ("repo/near.py", SEND), far]);
    std::os::unix::fs::symlink(folder.path().join(far.0), folder.path().join("repo/linked.py")).unwrap();
    let site = read_site(&folder.path().join("repo/docs"), &Options::default()).unwrap();
    let text = &page(&site, "index").text;
    assert_eq!((text.matches("Sends.").count(), text.contains("FAR")), (1, false), "{text}");
    assert_has(&warnings(&site), &["index.rst:2: its API reference lacks `far.send`, `linked.send`"]);
}

#[test]
fn a_changed_or_new_module_rewrites_a_remembered_page_and_is_watched() {
    let folder = write(&[&SPHINX[..], &[("src/acme/__init__.py", "from .a import send\n__all__ = ['send']")]].concat());
    let (docs, module) = (folder.path().join("docs"), folder.path().join("src/acme/a.py"));
    let written = |edit: &dyn Fn()| written_after(&docs, &Options::default(), edit);
    assert_eq!(written(&|| fs::write(&module, SEND).unwrap()), ["index"]);
    assert_eq!(written(&|| fs::write(&module, SEND).unwrap()), [""; 0]);
    assert_eq!(written(&|| fs::write(&module, SEND.replace("Sends", "Posts")).unwrap()), ["index"]);

    let told = Arc::new(Mutex::new(Vec::new()));
    let noted = Arc::clone(&told);
    let lookout = Lookout::new(move |path| noted.lock().unwrap().push(path.to_owned()));
    read_site(&docs, &Options { lookout, ..Options::default() }).unwrap();
    assert!(told.lock().unwrap().contains(&module.canonicalize().unwrap()));
    assert_eq!(
        written(&|| fs::write(module.with_file_name("scopewell.toml"), "exclude = ['a.py']").unwrap()),
        ["index"]
    );
}

#[test]
fn what_another_package_defines_is_named_until_it_is_settled() {
    let module = ("acme.py", "from wires import Plug\n__all__ = ['Plug', 'send']\ndef send():\n    'Sends.'");
    assert_has(&warnings(&in_mkdocs(&[module])), &["a.md:1: its API reference lacks `wires.Plug`"]);
    assert_eq!(warnings(&in_mkdocs(&[module, ("scopewell.toml", "settled = ['wires']")])), "");
}

#[test]
fn a_module_that_cannot_be_parsed_is_named_and_the_rest_is_published() {
    for (source, cause) in [
        ("def send(:\n    pass)".to_owned(), "at line 1"),
        (format!("a = {}1{}", "(".repeat(5000), ")".repeat(5000)), "nested too deeply"),
        (format!("a = {}1", "-".repeat(50_000)), "nested too deeply"),
        (format!("a = {}1", "lambda a, b: ".repeat(20_000)), "nested too deeply"),
        (format!("a = 1{}", " + 1".repeat(50_000)), "nested too deeply"),
        ("#".repeat(5 << 20), "larger than 4 MiB"),
    ] {
        let site = in_mkdocs(&[("acme.py", &source)]);
        assert_has(&warnings(&site), &["acme.py: it is left out of the API reference", cause]);
        assert_eq!(page(&site, "a").text, "API reference: `acme`\n");
    }
    let long = format!("'Long.'\na = 1{}\nb = [{}]", " + 1".repeat(4000), "1, ".repeat(20_000));
    assert_has(&page(&in_mkdocs(&[("acme.py", &long)]), "a").text, &["Long."]);
}

#[test]
fn imports_and_bases_that_go_round_in_a_loop_end() {
    let site = in_mkdocs(&[
        ("docs/a.md", "::: acme\n    options: {inherited_members: true, show_submodules: true}"),
        ("acme/__init__.py", "from .a import *\nfrom .a import lost\nimport acme\n__all__ = ['lost', 'A', 'acme']"),
        (
            "acme/a.py",
            "from acme import *\nfrom acme import lost\nclass A(B):\n    'One.'\nclass B(A):\n    class C(A):\n        'Inner.'",
        ),
    ]);
    assert_has(&page(&site, "a").text, &["One.", "Inner."]);
    assert_has(&warnings(&site), &["lost`"]);
}

#[test]
fn a_reference_that_multiplies_itself_withholds_only_its_page() {
    let class = |number: usize| {
        let inner: String =
            (0..8).map(|inner| format!("    class I{inner}(C{}): '{}'\n", number + 1, "word".repeat(4000))).collect();
        format!("class C{number}:\n{inner}")
    };
    let source: String = (0..8).map(class).collect();
    let options = "::: acme.C0\n    options: {inherited_members: true, show_docstring_description: false}";
    let site = in_mkdocs(&[("docs/a.md", options), ("acme.py", &source)]);
    assert_eq!(places(&site).len(), 1);
    assert_has(&warnings(&site), &["a.md: withheld: its API reference passes 16 MiB"]);
}
