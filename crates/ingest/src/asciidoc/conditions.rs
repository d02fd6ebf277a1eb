//! `ifdef`, `ifndef`, `ifeval` and `endif`.

use std::cmp::Ordering;

use super::attributes::Attributes;
use crate::scanning::group;

scopewell_page::patterns! {
    DIRECTIVE = r"\A(ifdef|ifndef|ifeval|endif)::(\S*?)\[(.*)\]\z";
    COMPARISON = r"\A(.+?) *([=!><]=|[><]) *(.+)\z";
    LEADING_NUMBER = r"\A[-+]?[0-9]+(?:\.[0-9]+)?";
}

pub(super) struct Directive<'l> {
    keyword: &'l str,
    names: &'l str,
    /// The one line that it holds, or what it compares.
    text: &'l str,
}

/// The conditionals that are open, each with its names and whether its lines are shown.
#[derive(Default)]
pub(super) struct Conditions(Vec<(String, bool)>);

#[derive(PartialEq)]
enum Operand {
    Nothing,
    Flag(bool),
    Number(f64),
    Text(String),
}

impl<'l> Directive<'l> {
    pub(super) fn parse(line: &'l str) -> Option<Self> {
        let found = DIRECTIVE.captures(line)?;
        Some(Self { keyword: group(&found, 1), names: group(&found, 2), text: group(&found, 3) })
    }

    /// One that is not understood does not hold.
    fn holds(&self, attributes: &mut Attributes) -> Result<bool, String> {
        if self.keyword == "ifeval" {
            return compares_true(self.text.trim(), attributes);
        }
        let names = self.names.to_lowercase();
        let is_set = |name: &str| attributes.get(name).is_some();
        let are_set = match names.matches([',', '+']).next() {
            Some("+") => names.split('+').all(is_set),
            _ => names.split(',').any(is_set),
        };
        Ok(!names.is_empty() && are_set == (self.keyword == "ifdef"))
    }
}

impl Conditions {
    pub(super) fn are_met(&self) -> bool {
        self.0.last().is_none_or(|(_, is_shown)| *is_shown)
    }

    pub(super) fn are_open(&self) -> bool {
        !self.0.is_empty()
    }

    /// Gives the line that the directive holds, if it has one, and whether that is shown.
    pub(super) fn follow<'l>(
        &mut self,
        directive: &Directive<'l>,
        attributes: &mut Attributes,
    ) -> Result<Option<(&'l str, bool)>, String> {
        let Directive { keyword, names, text } = *directive;
        if keyword == "endif" {
            self.0.pop_if(|(open, _)| text.is_empty() && (names.is_empty() || names.eq_ignore_ascii_case(open)));
            return Ok(None);
        }
        let is_shown = self.are_met() && directive.holds(attributes)?;
        if keyword != "ifeval" && !text.is_empty() {
            return Ok(Some((text.trim_end(), is_shown)));
        }
        self.0.push((names.to_owned(), is_shown));
        Ok(None)
    }
}

fn compares_true(comparison: &str, attributes: &mut Attributes) -> Result<bool, String> {
    let Some(found) = COMPARISON.captures(comparison) else { return Ok(false) };
    let (left, right) = (operand(group(&found, 1), attributes)?, operand(group(&found, 3), attributes)?);
    let order = match (&left, &right) {
        (Operand::Number(left), Operand::Number(right)) => left.partial_cmp(right),
        (Operand::Text(left), Operand::Text(right)) => Some(left.cmp(right)),
        _ => None,
    };
    Ok(match group(&found, 2) {
        "==" => left == right,
        "!=" => left != right,
        "<" => order.is_some_and(Ordering::is_lt),
        "<=" => order.is_some_and(Ordering::is_le),
        ">" => order.is_some_and(Ordering::is_gt),
        _ => order.is_some_and(Ordering::is_ge),
    })
}

/// What has no quotes and is no flag is a number, as Ruby reads one.
fn operand(written: &str, attributes: &mut Attributes) -> Result<Operand, String> {
    let quoted = ['"', '\''].into_iter().find_map(|quote| written.strip_prefix(quote)?.strip_suffix(quote));
    let value = attributes.expand_with(quoted.unwrap_or(written), false)?;
    Ok(match value.trim() {
        _ if quoted.is_some() => Operand::Text(value),
        "" => Operand::Nothing,
        flag @ ("true" | "false") => Operand::Flag(flag == "true"),
        other => {
            Operand::Number(LEADING_NUMBER.find(other).and_then(|found| found.as_str().parse().ok()).unwrap_or(0.0))
        }
    })
}
