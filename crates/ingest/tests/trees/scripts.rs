//! Configuration in JavaScript, TypeScript and Python, as people write it.

use super::*;

const VITEPRESS: &str = ".vitepress/config.ts";

/// A site with the pages `index`, `a` and `b`, and the files given.
fn site(files: &[(&str, &str)]) -> Result<Site, IngestError> {
    let extension = if files[0].0 == "conf.py" { "rst" } else { "md" };
    let pages = ["index", "a/page", "b/page"].map(|name| format!("{name}.{extension}"));
    let pages = pages.iter().map(|page| (page.as_str(), "Text"));
    read_with(&pages.chain(files.iter().copied()).collect::<Vec<_>>(), &Options::default())
}

fn shown(site: &Site) -> String {
    places(site)
        .iter()
        .map(|place| place.trim_start_matches("latest/en/").trim_end_matches("/page"))
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn a_list_is_followed_through_constants_spreads_changes_functions_and_imports() {
    assert_eq!(shown(&site(&[(VITEPRESS, "export default {}")]).unwrap()), "a b index");
    let others = [
        (".vitepress/lists.ts", "export const hidden: string[] = ['a/**']; export default {srcExclude: hidden}"),
        (".vitepress/lists.json", r#"{"folders": ["a"]}"#),
        (".vitepress/old.cjs", "module.exports = ['a']"),
        ("base.py", "exclude_patterns = ['a']"),
    ];
    for (file, config) in [
        (VITEPRESS, "// srcExclude: ['b']\nconst name = 'a' as const\nexport default {srcExclude: [`${name}/**`]}"),
        (VITEPRESS, "import {defineConfig as define} from 'vitepress'; export default define({'srcExclude': ['a']})"),
        (VITEPRESS, "const base = {srcExclude: ['b']}; export default {...base, ...{srcExclude: ['a']}} satisfies X"),
        (VITEPRESS, "const srcExclude = []; export default {srcExclude}; srcExclude.push(...['a'])"),
        (VITEPRESS, "const config = {}; config['src' + 'Exclude'] = ['a']; module.exports = config"),
        (
            VITEPRESS,
            "export default async () => ({srcExclude: list('a')}); function list(x, y = '/**') { return [x + y] }",
        ),
        (VITEPRESS, "export default {srcExclude: ['a', 'b'].filter(x => x !== 'b').map(x => `${x}/*`)}"),
        (VITEPRESS, "const all = []; for (const x of ['a']) all.push(x); export default {srcExclude: all}"),
        (VITEPRESS, "export default {srcExclude: process.env.NODE_ENV === 'production' ? ['a'] : ['b']}"),
        (VITEPRESS, "import {hidden} from './lists.js'; export default {srcExclude: hidden}"),
        (VITEPRESS, "export {default} from './lists'"),
        (VITEPRESS, "const {folders} = require('./lists.json'); export default {srcExclude: folders}"),
        (VITEPRESS, "import old from './old.cjs'; export default {srcExclude: old}"),
        ("conf.py", "# exclude_patterns = ['b']\nexclude_patterns: list[str] = ['a']"),
        ("conf.py", "A, B = 'a', 'b'\nexclude_patterns = [B]\nexclude_patterns = []\nexclude_patterns += [f'{A}/**']"),
        ("conf.py", "exclude_patterns = [name + '/*' for name in ('a', 'b') if name != 'b']"),
        ("conf.py", "exclude_patterns = other = []\nother.append('a')"),
        ("conf.py", "def hidden():\n    return ['a']\nexclude_patterns = hidden()"),
        ("conf.py", "from base import *"),
        (
            "conf.py",
            "exclude_patterns = ['**/page.rst']\nexclude_patterns.remove('**/page.rst')\nexclude_patterns.append('a')",
        ),
    ] {
        let site = site(&[&[(file, config)], &others[..if file == VITEPRESS { 3 } else { 0 }], &others[3..]].concat());
        let site = site.unwrap_or_else(|error| panic!("{config}: {error}"));
        assert_eq!((shown(&site).as_str(), warnings(&site).as_str()), ("b index", ""), "{config}");
    }
}

#[test]
fn a_hiding_setting_that_is_computed_stops_the_publish_and_is_named_by_its_line() {
    for (file, config, line) in [
        (VITEPRESS, "import {globSync} from 'glob'\nexport default {\n  srcExclude: globSync('a/**') }", 3),
        (VITEPRESS, "export default {srcExclude: ['b',\n ...process.env.HIDDEN.split(',')]}", 2),
        (VITEPRESS, "import {hide} from 'x'; const all = []\nhide(all)\nexport default {srcExclude: all}", 2),
        (VITEPRESS, "import merge from 'x'\nexport default merge({}, {srcExclude: ['a']})", 2),
        (VITEPRESS, "import {hidden} from '../../outside'\nexport default {srcExclude: hidden}", 2),
        (VITEPRESS, "\nexport default {srcExclude: ['!(index).md']}", 2),
        ("conf.py", "import glob\nexclude_patterns = glob.glob('a/*')", 2),
        (
            "conf.py",
            "import os\nexclude_patterns = []\nfor name in os.listdir('.'):\n    exclude_patterns.append(name)",
            3,
        ),
        ("conf.py", "import os\ninclude_patterns = os.environ['SHOWN'].split()", 2),
        (
            "conf.py",
            "def hide(app, config):\n    config.exclude_patterns += ['a']\ndef setup(app):\n    app.connect('x', hide)",
            2,
        ),
        ("conf.py", "from company import *\nexclude_patterns.append('a')", 1),
        ("mkdocs.yml", "docs_dir: .\nexclude_docs: !ENV [HIDDEN, '']", 2),
        ("mkdocs.yml", "docs_dir: .\nplugins:\n  - file-filter", 3),
        ("mkdocs.yml", "INHERIT: ../base.yml\ndocs_dir: .", 1),
    ] {
        let error = site(&[(file, config)]).err().unwrap_or_else(|| panic!("{config} is published")).to_string();
        assert_has(&error, &[&format!("{file}:{line}: "), "`exclude` in scopewell.toml", "settled = ["]);
    }
}

#[test]
fn scopewell_toml_settles_a_computed_setting_and_no_other() {
    let computed = ("conf.py", "import x\nexclude_patterns = ['b', *x.hidden]");
    let settled = site(&[computed, ("scopewell.toml", "exclude = ['a']\nsettled = ['exclude_patterns']")]).unwrap();
    assert_eq!((shown(&settled).as_str(), warnings(&settled).as_str()), ("index", ""));
    assert!(site(&[computed, ("scopewell.toml", "settled = ['include_patterns']")]).is_err());

    let reminded = site(&[computed, ("scopewell.toml", "exclude = ['a']")]).unwrap();
    assert_has(&warnings(&reminded), &["conf.py:2: `exclude_patterns` can hide pages"]);
}

#[test]
fn a_setting_that_differs_between_builds_hides_what_any_of_them_hides() {
    for (file, config, setting) in [
        (VITEPRESS, "export default {srcExclude: process.env.STAFF ? ['b'] : ['a']}", "srcExclude"),
        (
            VITEPRESS,
            "const all = ['a']; if (process.env.X === '1') all.push('b'); export default {srcExclude: all}",
            "srcExclude",
        ),
        (
            "conf.py",
            "import os\nif os.getenv('X'):\n    exclude_patterns = ['b']\nelse:\n    exclude_patterns = ['a']",
            "exclude_patterns",
        ),
        (
            "conf.py",
            "exclude_patterns = ['a']\nif tags.has('partner'):\n    exclude_patterns += ['b']",
            "exclude_patterns",
        ),
    ] {
        let careful = site(&[(file, config)]).unwrap();
        assert_eq!(shown(&careful), "index", "{config}");
        assert_has(&warnings(&careful), &[file, "differs between builds"]);
        let usual = site(&[(file, config), ("scopewell.toml", &format!("settled = ['{setting}']"))]).unwrap();
        assert_eq!((shown(&usual).as_str(), warnings(&usual).as_str()), ("b index", ""), "{config}");
    }
}

#[test]
fn a_part_of_a_configuration_that_comes_from_a_package_is_named() {
    for (file, config) in [
        (VITEPRESS, "import base from 'theme'\nexport default {...base, title: 'A'}"),
        (VITEPRESS, "import base from 'theme'\nexport default {extends: base}"),
        (VITEPRESS, "import extend from 'theme'\nexport default extend({srcExclude: ['a']})"),
        ("conf.py", "project = 'A'\nfrom company.docs import *"),
        ("conf.py", "project = 'A'\nexec(open('other.py').read())"),
    ] {
        assert_has(&warnings(&site(&[(file, config)]).unwrap()), &[&format!("{file}:2: "), "may hide"]);
    }
}

#[test]
fn a_script_that_is_broken_endless_or_huge_is_refused_and_harms_nothing() {
    let doubling = format!("let a = ['x'];{} export default {{srcExclude: a}}", "a = [...a, ...a];".repeat(60));
    let in_a_row = |piece: &str| format!("a = {}b", piece.repeat(500_000 / piece.len()));
    for (file, config) in [
        (VITEPRESS, "export default {".to_owned()),
        (VITEPRESS, "function f() { return [f(), f()] } export default {srcExclude: f()}".to_owned()),
        (VITEPRESS, doubling),
        (VITEPRESS, in_a_row("[")),
        (VITEPRESS, " ".repeat(600_000)),
        ("conf.py", "print 'old'".to_owned()),
        ("conf.py", format!("a = 'x'\n{}exclude_patterns = [a]", "a = a + a\n".repeat(60))),
    ] {
        assert_has(&site(&[(file, &config)]).unwrap_err().to_string(), &[file, "cannot be read"]);
    }
    for (file, piece) in [(VITEPRESS, "!"), (VITEPRESS, "a=>"), (VITEPRESS, "a."), ("conf.py", "-"), ("conf.py", "a+")]
    {
        assert_eq!(shown(&site(&[(file, &in_a_row(piece))]).unwrap()), "a b index", "{piece}");
    }
}
