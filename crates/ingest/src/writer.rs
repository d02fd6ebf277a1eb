//! Writes Markdown from lines, text and elements. Every format's markup ends here, so what is hidden is decided once.

mod component;
mod element;
mod role;
mod script;

use std::collections::HashMap;

use component::role_of;
pub(crate) use component::{admonition_kind, label, needs_build};
pub(crate) use element::Element;
use role::Role;
use scopewell_page::markdown::{BADGE, is_callout_label};

use crate::callouts::Callouts;

pub(crate) use role::destination;
pub(crate) use script::{LastScript, script};

pub(crate) const MAX_NESTING: usize = 200;
/// A longer title stands above its code, and not on the fence's line.
const MAX_FENCE_TITLE_WORDS: usize = 6;

scopewell_page::patterns! {
    /// A line so far that has no text of its own.
    ONLY_MARKERS = r"\A(?:[ \t>]|[-*+] |[0-9]+[.)] )*\z";
    /// Its further lines are indented as a list item's are.
    FOOTNOTE = r"\A\[\^[^\[\]]+\]:";
    LIST_MARKER = r"\A(?:[-*+]|[0-9]{1,9}[.)])[ \t]";
}

#[derive(Default)]
pub(crate) struct Writer {
    out: String,
    /// Where the last line of `out` begins.
    line_start: usize,
    /// For the next line that is begun.
    indent: usize,
    /// The columns at which the open list items' text stands.
    lists: Vec<usize>,
    frames: Vec<Frame>,
    wants_blank_line: bool,
    table_bars: Option<usize>,
    /// An empty anchor, which names a heading on its line or the next.
    anchor: Option<String>,
    last_script: LastScript,
    /// The end of each admonition, by the start of its label's line.
    callout_ends: HashMap<usize, usize>,
    pub(crate) too_deep: bool,
}

/// An open element.
struct Frame {
    name: String,
    role: Role,
    /// How much had been written when it was opened.
    opened_at: usize,
    /// Where its text begins, while that text can still be wrapped.
    start: Option<usize>,
    /// Its lines are moved from their own margin in the source to this column.
    column: usize,
    margin: Option<usize>,
    /// A list's items or a row's cells so far, or a table's rows.
    children: usize,
    within: Within,
}

/// What an element and those around it do to text.
#[derive(Clone, Copy, Default)]
struct Within {
    hidden: bool,
    one_line: bool,
    literal: bool,
    /// Inside Vue's `v-pre`.
    braces_are_text: bool,
    block: bool,
}

impl Writer {
    pub(crate) fn finish(self) -> String {
        self.finish_page().0
    }

    pub(crate) fn finish_page(mut self) -> (String, Callouts) {
        self.close_to(0);
        self.break_line();
        let callouts = Callouts::in_written(&self.out, &self.callout_ends);
        (self.out, callouts)
    }

    /// Notes that an admonition ends here, if one's label is the first line from `start` on.
    pub(crate) fn end_callout(&mut self, start: usize) {
        let rest = self.out.get(start..).unwrap_or_default().trim_start_matches('\n');
        if rest.trim_start().starts_with("**") && rest.lines().next().is_some_and(is_callout_label) {
            self.callout_ends.entry(self.out.len() - rest.len()).or_insert(self.out.len());
        }
    }

    pub(crate) fn depth(&self) -> usize {
        self.frames.len()
    }

    pub(crate) fn is_hidden(&self) -> bool {
        self.within().hidden
    }

    pub(crate) fn braces_are_text(&self) -> bool {
        self.within().braces_are_text
    }

    /// Until the innermost element ends, `{{ }}` is no template.
    pub(crate) fn take_braces_as_text(&mut self) {
        if let Some(frame) = self.frames.last_mut() {
            frame.within.braces_are_text = true;
        }
    }

    /// How many bytes have been written.
    pub(crate) fn position(&self) -> usize {
        self.out.len()
    }

    /// Gives the next line this anchor, if that line is a heading.
    pub(crate) fn name_next_heading(&mut self, id: &str) {
        if !self.is_hidden() && is_anchor(id) {
            self.anchor = Some(id.to_owned());
        }
    }

    pub(crate) fn heading(&mut self, level: usize, title: &str, id: &str) {
        let id = if is_anchor(id) { format!(" {{#{id}}}") } else { String::new() };
        self.paragraph(&format!("{} {title}{id}", "#".repeat(level.min(6))));
    }

    /// The line that stands for the frame of an admonition, a tab or the like.
    pub(crate) fn label(&mut self, kind: &str, title: &str) {
        if let Some(label) = label(kind, Some(title)) {
            self.paragraph(&label);
        }
    }

    /// Opens an HTML element that has no attributes. Returns the depth outside it.
    pub(crate) fn open_named(&mut self, name: &str) -> usize {
        let outer = self.depth();
        self.open(&Element::named(name));
        outer
    }

    /// Begins a source line that is not blank. Returns its indentation beyond the list item that it is in.
    pub(crate) fn begin_line(&mut self, source_indent: usize, text: &str) -> usize {
        let block = self.frames.iter_mut().rfind(|frame| frame.role.is_block());
        self.indent = block.map_or(source_indent, |block| {
            let margin = block.margin.insert(block.margin.map_or(source_indent, |margin| margin.min(source_indent)));
            block.column + source_indent - *margin
        });
        while self.lists.pop_if(|column| *column > self.indent).is_some() {}
        let beyond = self.indent - self.list_column();
        self.lists.extend(
            LIST_MARKER.find(text).filter(|_| self.lists.len() < MAX_NESTING).map(|marker| self.indent + marker.len()),
        );
        if text.starts_with("[^") && FOOTNOTE.is_match(text) && self.lists.is_empty() {
            self.lists.push(self.indent + 4);
        }
        beyond
    }

    /// Keeps the line from being read as indented code.
    pub(crate) fn unindent(&mut self, beyond: usize) {
        let is_item = self.list_column() > self.indent;
        self.indent -= beyond;
        if let Some(column) = self.lists.last_mut().filter(|_| is_item) {
            *column -= beyond;
        }
    }

    pub(crate) fn indent(&self) -> usize {
        self.indent
    }

    /// The least indentation of indented code here.
    pub(crate) fn code_column(&self) -> usize {
        self.list_column() + 4
    }

    pub(crate) fn end_line(&mut self) {
        if self.within().one_line { self.space() } else { self.break_line() }
    }

    /// A Markdown table shows no more cells in a row than its rule has.
    pub(crate) fn drop_surplus_cells(&mut self) {
        let line = self.line();
        let bars = || line.match_indices('|').map(|(bar, _)| bar).filter(|&bar| !line.split_at(bar).0.ends_with('\\'));
        if !self.is_in_table() || self.within().one_line {
            self.table_bars = None;
        } else if line.contains('-') && line.chars().all(|next| "|-: ".contains(next)) {
            self.table_bars = Some(bars().count() + usize::from(!line.trim_end().ends_with('|')));
        } else if let Some(last) =
            self.table_bars.filter(|_| !line.contains(['`', '['])).and_then(|count| bars().nth(count - 1))
        {
            self.out.truncate(self.line_start + last + 1);
        }
    }

    /// Ends a paragraph, and with it any inline element that was left open.
    pub(crate) fn blank_line(&mut self) {
        while self.frames.last().is_some_and(|frame| frame.role.is_inline()) {
            self.frames.pop();
        }
        self.separate();
    }

    pub(crate) fn text(&mut self, text: &str) {
        let text = if self.line().is_empty() { text.trim_start_matches([' ', '\t']) } else { text };
        if !self.is_hidden() && !text.is_empty() {
            self.start_line();
            self.last_script.push(&mut self.out, text);
        }
    }

    /// Notes that the text just written is a superscript or a subscript.
    pub(crate) fn end_script(&mut self, script: &str) {
        self.last_script = LastScript::at_end_of(&self.out, script);
    }

    /// Text from a format other than Markdown, which must not become a heading or open code.
    pub(crate) fn plain_text(&mut self, text: &str) {
        if self.within().literal {
            return self.text(text);
        }
        if text.starts_with(['#', '~']) && !self.is_mid_line() {
            self.text("\\");
        }
        self.text(&text.replace('`', "\\`"));
    }

    pub(crate) fn space(&mut self) {
        if !self.line().ends_with(' ') {
            self.text(" ");
        }
    }

    /// A line of code, exactly as given.
    pub(crate) fn verbatim(&mut self, indent: usize, line: &str) {
        if self.is_hidden() {
            return;
        }
        self.frames.iter_mut().rev().take_while(|frame| frame.start.is_some()).for_each(|frame| frame.start = None);
        self.break_line();
        let own_indent = std::mem::replace(&mut self.indent, if line.is_empty() { 0 } else { indent });
        self.start_line();
        self.out.extend([line, "\n"]);
        (self.indent, self.line_start) = (own_indent, self.out.len());
    }

    /// A whole line of Markdown, such as a list's item.
    pub(crate) fn prose_line(&mut self, indent: usize, line: &str) {
        self.verbatim(self.indent + indent, line);
    }

    /// A fenced block of its own.
    pub(crate) fn code(&mut self, info: &str, code: &str) {
        if self.within().one_line && !code.trim().contains('\n') {
            return self.text(&code_span(code.trim()));
        }
        let fence = fence_around(code);
        self.break_line();
        self.separate();
        let indent = self.indent;
        self.verbatim(indent, &format!("{fence}{}", info.replace(['`', '\n'], "")));
        code.lines().for_each(|line| self.verbatim(indent, line));
        self.verbatim(indent, &fence);
        self.separate();
    }

    /// A fenced block with a title, which is most often the name of a file.
    pub(crate) fn titled_code(&mut self, language: &str, title: &str, code: &str) {
        let words: Vec<_> = title.split_whitespace().collect();
        if words.is_empty() {
            self.code(language, code);
        } else if words.len() > MAX_FENCE_TITLE_WORDS || title.contains("](") || self.within().one_line {
            self.label("", title);
            self.code(language, code);
        } else {
            let language = if language.is_empty() { "text" } else { language };
            self.code(&format!("{language} {}", words.join(" ")), code);
        }
    }

    /// A paragraph of its own, or a phrase where paragraphs cannot be.
    pub(crate) fn paragraph(&mut self, text: &str) {
        self.separate();
        self.text(text);
        self.separate();
    }

    /// Opens a block whose lines lose their indentation.
    pub(crate) fn open_block(&mut self, name: &str, label: Option<&str>) {
        self.push(name, Role::Block);
        label.into_iter().for_each(|label| self.paragraph(label));
    }

    pub(crate) fn open_hidden(&mut self, name: &str) {
        self.push(name, Role::Hidden);
    }

    pub(crate) fn open(&mut self, element: &Element) {
        let name = element.name.as_str();
        if element.ends_its_sibling() && self.frames.last().is_some_and(|frame| frame.name == name) {
            self.close(name);
        }
        let (role, lead) = role_of(element, self.is_mid_line(), self.is_in_table());
        match &role {
            Role::Anchor(id) => self.name_next_heading(id),
            Role::LineBreak if self.is_in_table() => self.space(),
            Role::LineBreak => self.end_line(),
            _ => {}
        }
        // A Markdown table's row or a heading must stay on its line.
        let is_one_line = (self.is_in_table() || self.is_in_heading()) && !self.within().one_line;
        let role = if is_one_line && role.is_block() && role != Role::Row { Role::Spaced } else { role };
        let (is_block, is_item) = (role.is_block(), role == Role::Item);
        self.push(name, role);
        match lead {
            Some(lead) if is_block && !is_item => self.paragraph(&lead),
            Some(lead) if name.eq_ignore_ascii_case("badge") && self.is_in_heading() => {
                self.text(&format!("{}{lead}{}", BADGE[0], BADGE[1]));
            }
            Some(lead) => self.text(&lead),
            None => {}
        }
        if matches!(name, "iframe" | "video") {
            // What is inside shows only where the frame cannot.
            self.frames.last_mut().into_iter().for_each(|frame| frame.within.hidden = true);
        }
        if element.get("v-pre").is_some() {
            self.take_braces_as_text();
        }
        if element.is_empty() {
            self.close(name);
        }
    }

    pub(crate) fn close(&mut self, name: &str) {
        if let Some(depth) = self.frames.iter().rposition(|frame| frame.name == name) {
            self.close_to(depth);
        }
    }

    pub(crate) fn close_to(&mut self, depth: usize) {
        while self.frames.len() > depth {
            self.pop();
        }
    }

    fn push(&mut self, name: &str, role: Role) {
        if self.frames.len() >= MAX_NESTING {
            self.too_deep = true;
            return;
        }
        let outer = self.within();
        let role = if (outer.literal && !matches!(role, Role::Hidden | Role::Script(_))) || outer.hidden {
            Role::Plain
        } else {
            role
        };
        let mut column = self.list_column();
        match &role {
            Role::Spaced => self.space(),
            Role::Item if !outer.one_line => column = self.begin_item(),
            Role::Row if !outer.one_line => {
                self.break_line();
                self.text("|");
            }
            Role::List { .. }
                if !outer.one_line && self.frames.last().is_some_and(|frame| frame.role == Role::Item) => {}
            role if role.is_block() => self.separate(),
            _ => {}
        }
        let within = Within {
            hidden: outer.hidden || role == Role::Hidden,
            one_line: outer.one_line || role.is_one_line(),
            literal: outer.literal || role == Role::Code,
            braces_are_text: outer.braces_are_text,
            block: role.is_block(),
        };
        if within.block {
            self.indent = column;
        }
        // Brackets would move its start, and its own marks part it from a script.
        if role.wraps() {
            self.last_script = LastScript::default();
        }
        let opened_at = self.out.len();
        self.frames.push(Frame {
            name: name.to_owned(),
            role,
            opened_at,
            start: Some(opened_at),
            column,
            margin: None,
            children: 0,
            within,
        });
    }

    fn pop(&mut self) {
        let Some(Frame { role, opened_at, start, column, children, within, .. }) = self.frames.pop() else { return };
        if within.block {
            self.indent = column;
        }
        match (&role, start) {
            (Role::Row, _) if !self.within().one_line => {
                self.break_line();
                if self.count_child(|role| *role == Role::Table) == 1 {
                    self.text(&format!("|{}", " --- |".repeat(children)));
                }
            }
            (Role::Block, _) => self.end_callout(opened_at),
            (Role::Item, _) => {
                self.lists.retain(|&item| item < column);
                self.end_line();
            }
            (role, Some(start)) if role.wraps() => {
                let inner = self.take_from(start);
                let words = inner.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
                if *role == Role::Cell {
                    self.count_child(|role| *role == Role::Row);
                }
                let space = |is_there: bool| if is_there && role.is_inline() { " " } else { "" };
                let wrapped = role.wrap(&words);
                self.text(&[space(inner.starts_with(' ')), &wrapped, space(inner.ends_with([' ', '\n']))].concat());
                if matches!(role, Role::Script(_)) {
                    self.end_script(&wrapped);
                }
            }
            _ => {}
        }
        if within.block && role != Role::Item {
            self.separate();
        }
    }

    /// Writes a list item's marker, and returns the column of its text.
    fn begin_item(&mut self) -> usize {
        // An item directly inside another, as a file is in its folder, stands under that one's text.
        let list = self.frames.iter().rfind(|frame| matches!(frame.role, Role::List { .. } | Role::Item));
        let (column, is_numbered) =
            list.map_or((self.list_column(), false), |list| (list.column, list.role == Role::List { numbered: true }));
        let number = self.count_child(|role| matches!(role, Role::List { .. }));
        let marker = if is_numbered { format!("{number}. ") } else { "- ".to_owned() };
        self.break_line();
        self.wants_blank_line &= number <= 1;
        self.indent = column;
        self.text(&marker);
        self.lists.push(column + marker.len());
        column + marker.len()
    }

    fn count_child(&mut self, is_parent: impl Fn(&Role) -> bool) -> usize {
        self.frames.iter_mut().rfind(|frame| is_parent(&frame.role)).map_or(0, |parent| {
            parent.children += 1;
            parent.children
        })
    }

    /// Takes back what was written from `start` on, to write it again in another form.
    fn take_from(&mut self, start: usize) -> String {
        let taken = self.out.split_off(self.out.floor_char_boundary(start));
        if self.line_start > self.out.len() {
            self.line_start = self.out.rfind('\n').map_or(0, |end| end + 1);
        }
        self.wants_blank_line |= taken.starts_with('\n') && self.line().is_empty();
        taken
    }

    /// Asks for a blank line before the next text.
    fn separate(&mut self) {
        if self.is_hidden() || (!self.line().is_empty() && !self.is_mid_line() && !self.line().ends_with('>')) {
            return;
        }
        if self.within().one_line {
            self.space();
        } else {
            self.break_line();
            self.wants_blank_line = true;
        }
    }

    fn start_line(&mut self) {
        if self.line().is_empty() {
            if std::mem::take(&mut self.wants_blank_line) && !self.out.is_empty() && !self.out.ends_with("\n\n") {
                self.out.push('\n');
                self.line_start += 1;
            }
            self.out.extend(std::iter::repeat_n(' ', self.indent));
        }
    }

    fn break_line(&mut self) {
        if self.line().is_empty() || self.is_hidden() {
            return;
        }
        self.out.truncate(self.line_start + self.line().trim_end_matches([' ', '\t']).len());
        if let Some(id) = self.anchor.take().filter(|_| self.line().starts_with('#') && !self.line().ends_with('}')) {
            self.out.extend([" {#", &id, "}"]);
        }
        self.out.push('\n');
        self.line_start = self.out.len();
    }

    fn line(&self) -> &str {
        self.out.get(self.line_start..).unwrap_or_default()
    }

    pub(crate) fn is_mid_line(&self) -> bool {
        !ONLY_MARKERS.is_match(self.line())
    }

    pub(crate) fn is_in_table(&self) -> bool {
        self.line().trim_start().starts_with('|')
    }

    pub(crate) fn is_in_heading(&self) -> bool {
        self.line().trim_start().starts_with('#')
    }

    fn list_column(&self) -> usize {
        self.lists.last().copied().unwrap_or(0)
    }

    fn within(&self) -> Within {
        self.frames.last().map(|frame| frame.within).unwrap_or_default()
    }
}

fn is_anchor(id: &str) -> bool {
    !id.is_empty() && !id.contains(['{', '}', ' ', '*', '\n', '\\'])
}

/// Marks that no line of `code` can close.
pub(crate) fn fence_around(code: &str) -> String {
    "`".repeat(longest_backticks(code).max(2) + 1)
}

fn longest_backticks(text: &str) -> usize {
    text.split(|next| next != '`').map(str::len).max().unwrap_or(0)
}

/// `text` as inline code.
pub(crate) fn code_span(text: &str) -> String {
    let ticks = "`".repeat(longest_backticks(text) + 1);
    let pad = if ticks.len() > 1 { " " } else { "" };
    [&ticks, pad, text, pad, &ticks].concat()
}

/// Why a page whose elements pass `MAX_NESTING` is withheld.
pub(crate) fn too_deep() -> String {
    format!("its elements are nested more than {MAX_NESTING} deep; close the ones that are left open")
}
