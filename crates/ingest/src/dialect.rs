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
