//! Splits a directive into its argument, its options and its content.

use super::Parser;
use crate::format::rst::field;
use crate::reader::sphinx::{Directive, continue_option, write_directive};
use crate::writer::Element;

/// Their argument may go on over the lines that follow it. Any other's content may begin there.
const LONG_ARGUMENTS: [&str; 8] =
    ["only", "ifconfig", "function", "method", "class", "autofunction", "automethod", "autoclass"];

impl Parser<'_, '_> {
    pub(super) fn directive(&mut self, source: &str, name: &str, argument: &str, body: &[&str]) -> Result<(), String> {
        let head = body.iter().take_while(|line| !line.trim().is_empty()).count();
        let first_option = body.iter().take(head).position(|line| field(line).is_some());
        let has_long_argument = LONG_ARGUMENTS.contains(&name.rsplit(':').next().unwrap_or_default());
        let (lead, rest) = body.split_at(first_option.unwrap_or(if has_long_argument { head } else { 0 }));
        let (option_lines, content) = rest.split_at(first_option.map_or(0, |first| head - first));
        let mut options = Vec::new();
        for line in option_lines {
            match field(line) {
                Some((name, value)) => options.push((name.to_owned(), value.trim().to_owned())),
                None => continue_option(&mut options, line),
            }
        }
        let directive = Directive { source, name, argument, lead, options, content };
        match name {
            "highlight" => argument.clone_into(&mut self.highlight),
            "rst-class" | "cssclass" if !directive.has_content() => {
                self.hides_next = Element::default().with("class", argument).is_hidden();
            }
            _ => write_directive(&directive, self)?,
        }
        Ok(())
    }
}
