//! Fields. Each has an instruction, which Word does not show, and then its result. Both may run over many paragraphs.

/// The fields that are open, the innermost last.
#[derive(Default)]
pub(super) struct Fields(Vec<Field>);

#[derive(Default)]
struct Field {
    instruction: String,
    /// It is inside another field's instruction, or inside a table of contents.
    is_in_hiding_field: bool,
    shows_result: bool,
    has_result: bool,
    /// Its own, or that of a field around it.
    link: Option<String>,
}

const MAX_ADDRESS_BYTES: usize = 2048;

impl Fields {
    pub(super) fn begin(&mut self) {
        let link = self.link().map(str::to_owned);
        self.0.push(Field { is_in_hiding_field: self.hides_text(), link, ..Field::default() });
    }

    pub(super) fn instruct(&mut self, text: &str) {
        if let Some(field) = self.0.last_mut().filter(|field| !field.has_result) {
            field.instruction.push_str(text);
        }
    }

    /// Goes on from the instruction to the result.
    pub(super) fn separate(&mut self) {
        let Some(field) = self.0.last_mut().filter(|field| !field.has_result) else { return };
        let (kind, arguments) = field.instruction.trim().split_once(' ').unwrap_or((field.instruction.trim(), ""));
        field.has_result = true;
        // A table of contents and an index repeat the page, as it was when they were last updated.
        field.shows_result = !["TOC", "INDEX", "SET", "ASK"].iter().any(|unshown| kind.eq_ignore_ascii_case(unshown));
        if kind.eq_ignore_ascii_case("HYPERLINK") {
            field.link = address_in(arguments);
        }
    }

    pub(super) fn end(&mut self) {
        self.0.pop();
    }

    pub(super) fn hides_text(&self) -> bool {
        self.0.last().is_some_and(|field| field.is_in_hiding_field || !field.shows_result)
    }

    pub(super) fn link(&self) -> Option<&str> {
        self.0.last()?.link.as_deref()
    }
}

/// From arguments such as `"https://example.com" \l "anchor" \o "tip"`.
fn address_in(arguments: &str) -> Option<String> {
    let mut words = arguments.split('"').enumerate().flat_map(|(position, piece)| {
        let is_quoted = position % 2 == 1;
        if is_quoted { vec![piece] } else { piece.split_whitespace().collect() }
    });
    let (mut address, mut anchor) = (None, None);
    while let Some(word) = words.next() {
        match word {
            "\\l" => anchor = words.next(),
            "\\o" | "\\t" => drop(words.next()),
            "\\h" | "\\m" | "\\n" => {}
            word => address = address.or(Some(word)),
        }
    }
    link_to(address?, anchor)
}

/// `None` for an address that only its author's computer knows, such as a path on a disk.
pub(super) fn link_to(address: &str, anchor: Option<&str>) -> Option<String> {
    let scheme = address.split_once(':').map(|(scheme, _)| scheme.to_ascii_lowercase());
    let is_shared = match scheme.as_deref() {
        Some(scheme) => matches!(scheme, "http" | "https" | "mailto" | "tel" | "ftp" | "docs"),
        None => !address.is_empty() && !address.starts_with('\\'),
    };
    let link =
        address.replace("\\\\", "/").replace('\\', "/") + &anchor.map(|name| format!("#{name}")).unwrap_or_default();
    (is_shared && link.len() <= MAX_ADDRESS_BYTES).then_some(link)
}
