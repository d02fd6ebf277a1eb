//! Word's XML, whether it has the transitional namespaces or the strict ones.

use roxmltree::Node;

const WORD_NAMESPACES: [&str; 2] = [
    "http://schemas.openxmlformats.org/wordprocessingml/2006/main",
    "http://purl.oclc.org/ooxml/wordprocessingml/main",
];
/// The extensions whose markup is read. For any other, a document's fallback is.
const KNOWN_EXTENSIONS: [&str; 6] =
    ["/wordprocessingShape", "/wordprocessingGroup", "/wordprocessingCanvas", "/2010/wordml", "/2010/main", "/vml"];

/// The name of one of Word's own elements. It is empty for any other node, which Word would not show as text.
pub(super) fn name<'a>(node: Node<'a, '_>) -> &'a str {
    let is_own = node.tag_name().namespace().is_some_and(|namespace| WORD_NAMESPACES.contains(&namespace));
    if is_own { local_name(node) } else { "" }
}

/// An element's name in any namespace.
pub(super) fn local_name<'a>(node: Node<'a, '_>) -> &'a str {
    node.tag_name().name()
}

pub(super) fn child<'a, 'x>(node: Node<'a, 'x>, wanted: &str) -> Option<Node<'a, 'x>> {
    node.children().find(|child| local_name(*child) == wanted)
}

/// The element that these names lead down to.
pub(super) fn at<'a, 'x>(node: Node<'a, 'x>, names: &[&str]) -> Option<Node<'a, 'x>> {
    names.iter().try_fold(node, |node, name| child(node, name))
}

pub(super) fn attribute<'a>(node: Node<'a, '_>, wanted: &str) -> Option<&'a str> {
    node.attributes().find(|attribute| attribute.name() == wanted).map(|attribute| attribute.value())
}

/// The `val` of the child that has this name.
pub(super) fn value<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    attribute(child(node, name)?, "val")
}

pub(super) fn number(node: Node<'_, '_>, name: &str) -> Option<usize> {
    value(node, name)?.trim().parse().ok()
}

/// A child that switches something on, unless its `val` says otherwise.
pub(super) fn flag(node: Node<'_, '_>, name: &str) -> Option<bool> {
    Some(attribute(child(node, name)?, "val").is_none_or(is_on))
}

pub(super) fn is_on(value: &str) -> bool {
    !matches!(value, "0" | "false" | "off" | "f")
}

/// The children of a node, with those of the wrappers that show their content in their own place.
///
/// Deleted and moved text has wrappers too. They are not opened, and no reader knows their names.
pub(super) fn content<'a, 'x>(node: Node<'a, 'x>) -> Vec<Node<'a, 'x>> {
    let mut found = Vec::new();
    for child in node.children().filter(Node::is_element) {
        match name(child) {
            "ins" | "moveTo" | "sdt" | "sdtContent" | "smartTag" | "customXml" | "dir" | "bdo" => {
                found.extend(content(child));
            }
            "" if local_name(child) == "AlternateContent" => found.extend(chosen(child).into_iter().flat_map(content)),
            _ => found.push(child),
        }
    }
    found
}

/// The one of several forms of the same content that is shown.
fn chosen<'a, 'x>(alternatives: Node<'a, 'x>) -> Option<Node<'a, 'x>> {
    alternatives.children().find(|form| match local_name(*form) {
        "Choice" => attribute(*form, "Requires").unwrap_or_default().split_whitespace().all(|prefix| {
            let namespace = form.lookup_namespace_uri(Some(prefix)).unwrap_or_default().replace(':', "/");
            KNOWN_EXTENSIONS.iter().any(|known| namespace.ends_with(known))
        }),
        name => name == "Fallback",
    })
}
