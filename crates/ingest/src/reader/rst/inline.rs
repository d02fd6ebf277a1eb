//! Literals, roles, links and substitutions. Emphasis is written the same way in Markdown.

use regex::Captures;

use crate::document::Document;
use crate::reader::sphinx::{is_script, role};
use crate::scanning::group;
use crate::writer::{LastScript, code_span, destination};

/// A substitution may use another, and so on, this many deep.
const MAX_SUBSTITUTION_DEPTH: usize = 4;

scopewell_page::patterns! {
    MARKUP = r"(?x) ``(.+?`*)`` | (?::([\w:.+-]+):|_)?`([^`]+)`(__?)? | \|([^|\s](?:[^|]*[^|\s])?)\|(_{0,2})
        | \b([^\W_]+(?:[-._][^\W_]+)*)__?\b | \[\#?([\w*-]*)\]_ | \\(.) | [<`]";
    TITLED = r"(?s)\A(.*?)\s*<([^<>]+)>\z";
}

pub(super) fn markdown(text: &str, document: &mut Document<'_>) -> Result<String, String> {
    let text = convert(text, 0, document)?;
    Ok(if text.starts_with(['#', '~']) { format!("\\{text}") } else { text })
}

fn convert(text: &str, depth: usize, document: &mut Document<'_>) -> Result<String, String> {
    let (mut converted, mut copied) = (String::new(), 0);
    let mut last_script = LastScript::default();
    for found in MARKUP.captures_iter(text) {
        last_script.push(&mut converted, text.get(copied..found.get_match().start()).unwrap_or_default());
        let markdown = markup(&found, depth, document)?;
        last_script.push(&mut converted, &markdown);
        if is_script(group(&found, 2)) {
            last_script = LastScript::at_end_of(&converted, &markdown);
        }
        copied = found.get_match().end();
    }
    last_script.push(&mut converted, text.get(copied..).unwrap_or_default());
    Ok(converted)
}

fn markup(found: &Captures<'_>, depth: usize, document: &mut Document<'_>) -> Result<String, String> {
    let [literal, role_name, quoted, underscores, substitution, linking, name, footnote, escaped] =
        [1, 2, 3, 4, 5, 6, 7, 8, 9].map(|number| group(found, number));
    Ok(match found.get_match().as_str() {
        _ if !literal.is_empty() => code_span(literal),
        _ if !underscores.is_empty() => match TITLED.captures(quoted).map(|titled| titled.extract().1) {
            Some(["", target]) => link(target, target, document)?,
            Some([title, target]) => link(title, target, document)?,
            None => link(quoted, &format!("{quoted}_"), document)?,
        },
        whole if whole.starts_with("_`") => quoted.to_owned(),
        whole if !quoted.is_empty() => role(role_name, quoted, whole, document),
        _ if depth < MAX_SUBSTITUTION_DEPTH
            && let Some(text) = document.rst.substitutions.get(substitution).cloned() =>
        {
            document.spend(text.len())?;
            let text = convert(&text, depth + 1, document)?;
            if linking.is_empty() { text } else { link(&text, &format!("{substitution}_"), document)? }
        }
        _ if document.rst.targets.contains_key(&name.to_lowercase()) => link(name, &format!("{name}_"), document)?,
        whole if whole.starts_with('[') => format!("[{footnote}]"),
        "\\ " => String::new(),
        _ if !escaped.is_empty() && !escaped.starts_with(|next: char| next.is_ascii_punctuation()) => {
            escaped.to_owned()
        }
        mark @ ("<" | "`") => format!("\\{mark}"),
        whole => whole.to_owned(),
    })
}

/// A `target` that ends in `_` is the name of one.
fn link(title: &str, target: &str, document: &mut Document<'_>) -> Result<String, String> {
    let address = match target.strip_suffix('_') {
        Some(name) => document.rst.targets.get(&name.to_lowercase()).map(String::as_str),
        None => Some(target),
    };
    let Some(address) = address.filter(|address| !address.ends_with('_')) else { return Ok(title.to_owned()) };
    let address = destination(&address.replace(' ', ""));
    document.spend(address.len())?;
    Ok(format!("[{title}]({address})"))
}
