//! Where Scopewell differs from a build. None of these serves anything that the build lacks.

/// Each reason, with the fixtures and the differences that it explains.
#[rustfmt::skip]
const DIFFERENCES: [(&str, &[(&str, &str)]); 9] = [
    ("Scopewell's own front matter, and a date of expiry, hide a page in every site", &[
        ("fumadocs/addresses", "/ar/learn/draft/ is not served"),
        ("fumadocs/addresses", "/en/learn/draft/ is not served"),
        ("hugo/environments", "/live/expired/ is not served"),
        ("hugo/ugly-addresses", "/expiry-unused.html is not served"),
        ("jekyll/exclusions", "/other-keys.html is not served"),
        ("jekyll/exclusions", "/published-string.html is not served"),
        ("jekyll/switches", "/unpublished.html is not served"),
        ("mkdocs/exclusions", "/front-matter/ is not served"),
        ("nextra/addresses", "/lantern/docs/draft/ is not served"),
        ("sphinx/addresses", "/manual/slug.html is not served"),
        ("vitepress/exclusions", "/draft.html is not served"),
    ]),
    ("a name that begins with a dot, and a build's own folder, are never read", &[
        ("jekyll/exclusions", "/.well-known/policy.html is not served"),
        ("mdbook/exclusions", "/.dot.html is not served"),
        ("mkdocs/exclusions", "/.well-known/policy/ is not served"),
        ("sphinx/exclusions", "/.dot.html is not served"),
        ("sphinx/exclusions", "/.folder/a.html is not served"),
        ("sphinx/exclusions", "/_build/a.html is not served"),
        ("starlight/exclusions", "/dot.html is not served"),
    ]),
    ("its author meant to hide it, though this release of the generator builds it", &[
        ("docusaurus/exclusions", "/docs/slashed/a/ is not served"),
        ("docusaurus/exclusions", "/docs/team-red/a/ is not served"),
        ("fumadocs/addresses", "/ar/learn/index.fr/ is not served"),
        ("fumadocs/addresses", "/en/learn/index.fr/ is not served"),
        ("jekyll/exclusions", "/staff/a.html is not served"),
        ("jekyll/exclusions", "/staffing.html is not served"),
        ("jekyll/exclusions", "/teams/red/private/a.html is not served"),
    ]),
    ("no list or link of the site leads to it", &[
        ("hugo/cascade", "/hidden/other-key/ is not served"),
        ("hugo/exclusions", "/unlisted/ is not served"),
    ]),
    ("Docusaurus's blog and its other pages are no documentation", &[
        ("docusaurus/exclusions", "/ is not served"),
        ("docusaurus/instances", "/ is not served"),
        ("docusaurus/instances", "/01-about/README/ is not served"),
        ("docusaurus/instances", "/legal/terms/ is not served"),
        ("docusaurus/instances", "/news/2024/03/05/launch/ is not served"),
        ("docusaurus/instances", "/news/2024/04/01/team/hello/ is not served"),
        ("docusaurus/instances", "/news/chosen/ is not served"),
        ("docusaurus/instances", "/news/undated/ is not served"),
    ]),
    ("a missing translation is never replaced", &[
        ("docusaurus/languages", "/ar/docs/replaced/ is not served"),
    ]),
    ("only a build has it, and the publisher is told", &[
        ("hugo/mounts", "/about/ is not served"),
        ("sphinx/hidden-text", "/index.html lacks MARKINDEXNOTINTERNAL"),
        ("vitepress/dynamic", "/packages/core.html is not served"),
        ("vitepress/dynamic", "/packages/ui.html is not served"),
    ]),
    ("the page hides it until a button is pressed", &[
        ("mdbook/hidden-text", "/index.html lacks MARKINDEXFOLDEDPYTHON"),
        ("mdbook/hidden-text", "/index.html lacks MARKINDEXFOLDEDRUST"),
    ]),
    ("the build gives two headings one id, or takes an id from markup that a reader does not see", &[
        ("docusaurus/addresses", "/lantern/learn/anchors lacks #free"),
        ("jekyll/anchors", "/ lacks #set-up-1"),
        ("jekyll/anchors-kramdown", "/ lacks #bold-linkhttpsexamplecom-here"),
        ("jekyll/anchors-kramdown", "/ lacks #c-amp-snakecase"),
        ("jekyll/anchors-kramdown", "/ lacks #set-up-1"),
        ("mkdocs/anchors-unicode", "/ lacks #without-the-extension-not-an-id"),
        ("sphinx/anchors", "/footnotes.html lacks #id2"),
        ("sphinx/anchors", "/myst.html lacks #without-the-extension-not-an-id"),
        ("starlight/addresses", "/lantern/anchors lacks #chosen-my_id"),
        ("vitepress/addresses", "/lantern/anchors.html lacks #fish-amp-chips"),
    ]),
];

pub(crate) fn of(fixture: &str) -> Vec<&'static str> {
    let all = DIFFERENCES.iter().flat_map(|(_, differences)| *differences);
    all.filter(|(name, _)| *name == fixture).map(|(_, difference)| *difference).collect()
}
