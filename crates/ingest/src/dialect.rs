//! The kinds of Markdown that generators read.

/// What a site's `.md` files are written in. An `.mdx` file is always MDX.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// No configuration says, so each generator's syntax is read wherever it cannot be mistaken for prose.
    #[default]
    Unknown,
    CommonMark,
    Mdx,
    /// MyST, which is Sphinx's Markdown.
    Myst,
    /// kramdown, after Liquid has run over the whole file.
    Liquid,
    /// Goldmark, with Hugo's shortcodes.
    Hugo,
    /// With the extensions that MkDocs sites use.
    PythonMarkdown,
    MdBook,
    /// markdown-it, with Vue's templates.
    VitePress,
}

/// A way to ask for another file, which only some generators have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum IncludeSyntax {
    /// `{* app.py *}`, as FastAPI's site writes it.
    Starred,
    /// `{! file !}`
    Banged,
    /// PyMdown's `--8<-- "file"`.
    Snippet,
    /// `{% include "file" %}` and `{% include-markdown "file" %}`.
    Statement,
    /// `<<< file` and `<!--@include: file-->`.
    VitePress,
    /// `{{#include file}}`
    MdBook,
    /// Hugo's `{{< include "file" >}}`.
    Shortcode,
    /// Fumadocs' `<include>file</include>`.
    Element,
}

/// What a MkDocs site's configuration adds to its Markdown.
#[derive(Debug, Default)]
pub(crate) struct Extensions {
    pub(crate) includes: Vec<IncludeSyntax>,
    pub(crate) snippets: Snippets,
    /// The `start` and `end` of an `include-markdown` that gives none.
    pub(crate) include_markers: [Option<String>; 2],
    pub(crate) critic: Option<CriticMode>,
}

#[derive(Debug, Default)]
pub(crate) struct Snippets {
    /// Where snippets are looked for, in order.
    pub(crate) bases: Vec<SnippetBase>,
    pub(crate) may_leave_base: bool,
    /// Those that end every page.
    pub(crate) appended: Vec<String>,
}

#[derive(Debug)]
pub(crate) enum SnippetBase {
    /// A folder or one file, from the top of the tree.
    Path(String),
    BesidePage,
}

/// What becomes of the changes that CriticMarkup proposes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CriticMode {
    Accept,
    Reject,
}
