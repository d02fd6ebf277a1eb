//! A `.pyi` file gives its module's signatures and types, and whatever the module does not define in Python.

use super::definitions::{Definition, Members, Module};

pub(super) fn merged(mut module: Module, stub: &Module) -> Module {
    merge(&mut module.members, &stub.members);
    module.docstring = module.docstring.or(stub.docstring.clone());
    module.exports = module.exports.or(stub.exports.clone());
    module.stars.extend(stub.stars.iter().cloned());
    module
}

fn merge(members: &mut Members, stubs: &Members) {
    for stub in stubs.iter() {
        let Some(member) = members.get_mut(&stub.name) else {
            members.set(stub.clone());
            continue;
        };
        member.docstring = member.docstring.take().or(stub.docstring.clone());
        match (&mut member.definition, &stub.definition) {
            (Definition::Class(class), Definition::Class(stub)) => merge(&mut class.members, &stub.members),
            (Definition::Function(function), Definition::Function(stub)) => function.clone_from(stub),
            (Definition::Attribute(attribute), Definition::Attribute(stub)) => {
                attribute.annotation = stub.annotation.clone().or(attribute.annotation.take());
            }
            // It comes from a compiled module, or is made by a call.
            (Definition::Import { .. } | Definition::Attribute(_), Definition::Class(_) | Definition::Function(_))
                if member.docstring.is_some() =>
            {
                member.definition = stub.definition.clone();
            }
            _ => {}
        }
    }
}
