//! What a URI template leaves to its caller.

use scopewell_mcp::Section;

use super::tools::names_scope;
use super::{Finding, rules};
use crate::schema::snake_case;
use crate::{Catalogue, Template};

crate::patterns! {

    OPEN = r"(?i)\A(?:\{|file:.*\{|(?:https?|ftp)://[^/]*\{)|\{\+?(?:url|uri|host|file_?path)\*?\}";
}

pub(super) fn findings(catalogue: &Catalogue) -> Vec<Finding> {
    let each = catalogue.items(Section::Templates).iter().flat_map(|item| {
        let (template, target) = (Section::Templates.name_of(item), Section::Templates.target(item));
        let names = template.parse::<Template>().map(|template| template.names().to_vec()).unwrap_or_default();
        let scope = names.iter().find(|name| names_scope(&snake_case(name)));
        [
            OPEN.is_match(template).then(|| rules::OPEN_TEMPLATE.at(&target, template)),
            scope.map(|name| rules::SCOPE_ARGUMENT.at(&target, name)),
            (!names.is_empty()).then(|| rules::UNTYPED_TEMPLATE.at(&target, names.join(", "))),
        ]
    });
    each.flatten().collect()
}
