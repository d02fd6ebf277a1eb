//! What a shortcode's Go template does with `.Inner`, the text between the shortcode's tags. It is read, never run.

use crate::scanning::group;

scopewell_page::patterns! {
    ACTION = r"(?s)\{\{-?\s*(?:/\*.*?(?:\*/|\z)|(.*?))\s*-?(?:\}\}|\z)";
    /// Hugo refuses a closing tag unless the template names `.Inner`, so a comment's template does only that.
    UNUSED_INNER = r"\{\{-?\s*(?:if\s+\.Inner|\$_\w*\s*:?=\s*\.Inner|/\*.*?\*/|end)\s*-?\}\}";
    /// It goes through what the shortcodes inside it have stored, as a set of tabs does.
    GATHERS = r"\brange\b[^{}]*[\s($]\.(?:Scratch|Store)\.Get\b";
    COMMENT_MARK = r"<!--|-->";
    /// With any other attribute it may be a tab, which a click shows.
    HIDDEN_TAG = r#"<\w+\s+(?:hidden|style=["']\s*display:\s*none;?\s*["'])\s*>\s*\z"#;
    ALWAYS_TRUE = r#"\A\$?\.Page\z|\|\s*default\s+"[^"]+"\z"#;
    CODE_TAG = r"<(/?)(?:pre|code)\b";
    KEYWORD = r"(?s)\A(else\b\s*)?(?:(if|with|range|define|block|end)\b)?\s*(?:(?:\$\w+\s*,\s*)?(\$\w+)\s*:?=)?(.*)";
    /// A string, which is skipped, or a value: a variable, a field or the context, with any fields of its own.
    OPERAND = r#""(?:[^"\\]|\\.)*"|`[^`]*`|\b\d[\d.]*|(\$\w*|\.\w*|\b(?:hugo|site|now|os|getenv|partial\w*)\b)(?:\.(\w+))?(?:\.\w+)*"#;
    HIGHLIGHTS = r"(?:\A|[\s(|])(?:transform\.H|h)ighlight\b";
}

/// What a shortcode does with the text between its tags.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Inner {
    Prose,
    Code,
    Unshown,
    /// It is shown only under a condition.
    Conditional,
}

/// The places that are sure to hold the text, as bits: the output, the context, and then variables.
type Holders = u64;
const OUTPUT: Holders = 1;
const CONTEXT: Holders = 2;

#[derive(Default)]
struct Flow<'t> {
    holders: Holders,
    /// In the order of their bits.
    variables: Vec<&'t str>,
    blocks: Vec<Block>,
    is_in_code_tag: bool,
    is_in_comment: bool,
    follows_hidden_tag: bool,
    shows_code: bool,
}

/// An open `if`, `with` or `range`.
struct Block {
    before: Holders,
    /// What every branch that has ended holds, and what any of them does.
    in_all: Holders,
    in_any: Holders,
    has_else: bool,
    /// It asks only whether there is any text, or whether the shortcode is inside another.
    is_formality: bool,
}

pub(super) fn inner_in(template: &str) -> Inner {
    let used = UNUSED_INNER.replace_all(template, "");
    if used.trim().is_empty() {
        return Inner::Unshown;
    } else if !used.contains(".Inner") && GATHERS.is_match(&used) {
        return Inner::Prose;
    }
    let (mut flow, mut read) = (Flow::default(), 0);
    for found in ACTION.captures_iter(template) {
        let markup = template.get(read..found.get_match().start()).unwrap_or_default();
        if let Some(tag) = CODE_TAG.captures_iter(markup).last() {
            flow.is_in_code_tag = group(&tag, 1).is_empty();
        }
        if let Some(mark) = COMMENT_MARK.find_iter(markup).last() {
            flow.is_in_comment = mark.as_str() == "<!--";
        }
        flow.follows_hidden_tag = HIDDEN_TAG.is_match(markup);
        flow.action(group(&found, 1));
        read = found.get_match().end();
    }
    if flow.holders & OUTPUT == 0 && template.contains(".Inner") {
        Inner::Conditional
    } else if flow.shows_code && !template.contains("markdownify") {
        Inner::Code
    } else {
        Inner::Prose
    }
}

impl<'t> Flow<'t> {
    fn action(&mut self, action: &'t str) {
        let Some(found) = KEYWORD.captures(action) else { return };
        let [otherwise, keyword, variable, pipeline] = [1, 2, 3, 4].map(|number| group(&found, number));
        if keyword == "end" {
            return self.end_block();
        }
        if !otherwise.is_empty() {
            self.end_branch(keyword.is_empty());
        } else if !keyword.is_empty() {
            let before = self.holders;
            self.blocks.push(Block { before, in_all: Holders::MAX, in_any: 0, has_else: false, is_formality: true });
        }
        let operands = operands_of(pipeline);
        let has_inner = operands.iter().any(|name| self.holds(name));
        self.shows_code |= has_inner && HIGHLIGHTS.is_match(pipeline);
        if !variable.is_empty() {
            let bit = self.bit_of(variable, has_inner);
            self.set(bit, has_inner);
        }
        if !keyword.is_empty() {
            let is_formality = matches!(keyword, "define" | "block")
                || (matches!(keyword, "if" | "with") && ALWAYS_TRUE.is_match(pipeline))
                || (!operands.is_empty() && operands.iter().all(|name| self.holds(name) || *name == ".Parent"));
            if let Some(block) = self.blocks.last_mut() {
                block.is_formality &= is_formality;
            }
            if keyword != "if" {
                self.set(CONTEXT, has_inner);
            }
        } else if pipeline.starts_with("errorf") {
            // No site is built this way.
            self.holders = Holders::MAX;
        } else if self.is_in_comment || self.follows_hidden_tag || pipeline.starts_with("printf \"<!--") {
            // Nobody sees what it writes.
        } else if variable.is_empty() && (has_inner || passes_everything(&operands)) {
            self.holders |= OUTPUT;
            self.shows_code |= has_inner && self.is_in_code_tag;
        }
    }

    fn end_branch(&mut self, is_before_last: bool) {
        let Some(block) = self.blocks.last_mut() else { return };
        block.in_all &= self.holders;
        if self.holders != Holders::MAX {
            block.in_any |= self.holders;
        }
        block.has_else |= is_before_last;
        self.holders = block.before;
    }

    fn end_block(&mut self) {
        self.end_branch(false);
        let Some(block) = self.blocks.pop() else { return };
        self.holders = match block {
            Block { is_formality: true, .. } => block.in_any | block.before,
            Block { has_else: true, .. } => block.in_all,
            _ => block.in_all & block.before,
        };
        self.set(CONTEXT, block.before & CONTEXT != 0);
    }

    fn holds(&self, name: &str) -> bool {
        let bit = match name {
            ".Inner" | ".InnerDeindent" => return true,
            "." => CONTEXT,
            _ => self.variables.iter().position(|known| *known == name).map_or(0, variable_bit),
        };
        self.holders & bit != 0
    }

    /// Only a variable that comes to hold the text is given a bit, while there are any left.
    fn bit_of(&mut self, variable: &'t str, has_inner: bool) -> Holders {
        if has_inner && !self.variables.contains(&variable) && variable_bit(self.variables.len()) != 0 {
            self.variables.push(variable);
        }
        self.variables.iter().position(|known| *known == variable).map_or(0, variable_bit)
    }

    fn set(&mut self, bit: Holders, holds: bool) {
        self.holders = if holds { self.holders | bit } else { self.holders & !bit };
    }
}

fn variable_bit(position: usize) -> Holders {
    Holders::checked_shl(1, position as u32 + 2).unwrap_or(0)
}

/// The values that a pipeline uses. `$.Inner` is given as `.Inner`.
fn operands_of(pipeline: &str) -> Vec<&str> {
    let names = OPERAND.captures_iter(pipeline).map(|found| match (group(&found, 1), group(&found, 2)) {
        (_, "Inner" | "InnerDeindent") => ".Inner",
        ("$", "Parent") => ".Parent",
        ("$" | ".Parent", field) if !field.is_empty() => found.get_match().as_str(),
        (name, _) => name,
    });
    names.filter(|name| !name.is_empty()).collect()
}

/// Whether a partial is given the whole shortcode, and so its text.
fn passes_everything(operands: &[&str]) -> bool {
    operands.iter().any(|name| name.starts_with("partial")) && operands.iter().any(|name| matches!(*name, "." | "$"))
}
