//! An equation, as one line of text such as `(a+b)/2`.

use roxmltree::Node;

use super::html::Marks;
use super::reading::Reading;
use super::runs::{Line, Setting, text_of};
use super::xml;

impl Reading<'_> {
    pub(super) fn equation(&mut self, node: Node<'_, '_>, setting: Setting<'_>, line: &mut Line) {
        let text = self.term(node, setting);
        line.push(&text, Marks::default(), None);
    }

    fn term(&mut self, node: Node<'_, '_>, setting: Setting<'_>) -> String {
        let name = xml::local_name(node);
        let properties = xml::child(node, &format!("{name}Pr"));
        let sign = |key, usual| properties.and_then(|properties| xml::value(properties, key)).unwrap_or(usual);
        // Word shows one character of a sign, however many are given.
        let sign = |key, usual| sign(key, usual).chars().take(1).collect::<String>();
        let mut part = |name| xml::child(node, name).map(|part| self.term(part, setting)).unwrap_or_default();
        match name {
            "f" => format!("{}/{}", grouped(part("num")), grouped(part("den"))),
            "sSup" | "sSub" | "sSubSup" => part("e") + &script('_', part("sub")) + &script('^', part("sup")),
            "sPre" => script('_', part("sub")) + &script('^', part("sup")) + &part("e"),
            "limLow" => part("e") + &script('_', part("lim")),
            "limUpp" => part("e") + &script('^', part("lim")),
            "rad" => format!("{}√({})", script('^', part("deg")), part("e")),
            "func" => format!("{} {}", part("fName"), part("e")),
            "acc" => part("e") + &sign("chr", "\u{302}"),
            "bar" => format!("‾{}", grouped(part("e"))),
            "nary" => {
                format!("{}{}{} {}", sign("chr", "∫"), script('_', part("sub")), script('^', part("sup")), part("e"))
            }
            "d" => sign("begChr", "(") + &self.terms(node, &sign("sepChr", "|"), setting) + &sign("endChr", ")"),
            "m" | "eqArr" | "oMathPara" => self.terms(node, "; ", setting),
            "mr" => self.terms(node, ", ", setting),
            "phant" if properties.and_then(|properties| xml::flag(properties, "show")) == Some(false) => String::new(),
            "r" => {
                let texts = xml::content(node).into_iter().filter(|text| xml::local_name(*text) == "t");
                let text: String = texts.map(text_of).collect();
                // A tracked insertion stands between a run of an equation and its properties.
                let holder = xml::child(node, "ins").unwrap_or(node);
                let look = self.looks(holder, setting).1;
                if self.shows(&text, &look, setting.place) { text } else { String::new() }
            }
            _ => self.terms(node, "", setting),
        }
    }

    fn terms(&mut self, holder: Node<'_, '_>, separator: &str, setting: Setting<'_>) -> String {
        let is_term = |node: &Node<'_, '_>| {
            let is_math = node.tag_name().namespace().is_some_and(|namespace| namespace.ends_with("/math"));
            xml::name(*node) == "r" || (is_math && !xml::local_name(*node).ends_with("Pr"))
        };
        let terms = xml::content(holder).into_iter().filter(is_term);
        terms.map(|node| self.term(node, setting)).collect::<Vec<_>>().join(separator)
    }
}

fn grouped(term: String) -> String {
    let is_one = term.chars().count() <= 1 || term.chars().all(|next| next.is_ascii_digit());
    if is_one { term } else { format!("({term})") }
}

fn script(mark: char, term: String) -> String {
    if term.is_empty() { term } else { format!("{mark}{}", grouped(term)) }
}
