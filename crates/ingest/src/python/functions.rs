//! Functions, methods and properties.

use ruff_python_ast as ast;

use super::definitions::{
    Attribute, AttributeKind, Binding, Definition, Function, Member, Members, Parameter, Signature,
};
use super::source::{Source, docstring_of, last_name};

/// What a `def` defines. A property's setter defines nothing new, and an overload adds to the one before it.
pub(super) fn member(
    function: &ast::StmtFunctionDef,
    is_method: bool,
    source: Source<'_>,
    members: &mut Members,
) -> Option<Member> {
    let decorators: Vec<_> = function.decorator_list.iter().map(|decorator| last_name(&decorator.expression)).collect();
    let has = |wanted: &str| decorators.contains(&wanted);
    if has("setter") || has("deleter") {
        return None;
    }
    let mut docstring = docstring_of(function.body.first());
    let binding = match (has("classmethod"), has("staticmethod")) {
        (true, _) => Binding::Class,
        (_, true) => Binding::Static,
        _ => Binding::Usual,
    };
    let signature = signature(function, is_method && binding != Binding::Static, source);
    if is_method && decorators.iter().any(|name| name.to_lowercase().ends_with("property")) {
        let property =
            Attribute { kind: AttributeKind::Property, annotation: signature.returns, ..Attribute::default() };
        return Some(Member { docstring, ..Member::new(&function.name, Definition::Attribute(property)) });
    }

    let mut overloads = Vec::new();
    if let Some(earlier) = members.get_mut(&function.name)
        && let Definition::Function(Function { signature: None, overloads: known, .. }) = &mut earlier.definition
    {
        overloads = std::mem::take(known);
        if has("overload") {
            docstring = earlier.docstring.take().or(docstring);
        }
        members.remove(&function.name);
    }
    let signature = if has("overload") {
        overloads.push(signature);
        None
    } else {
        Some(signature)
    };
    let definition = Definition::Function(Function { binding, is_async: function.is_async, signature, overloads });
    Some(Member { docstring, ..Member::new(&function.name, definition) })
}

fn signature(function: &ast::StmtFunctionDef, is_bound: bool, source: Source<'_>) -> Signature {
    let written = &function.parameters;
    let parameter = |stars: &str, parameter: &ast::Parameter| Parameter {
        annotation: parameter.annotation.as_ref().map(|annotation| source.annotation(annotation)),
        ..Parameter::named(&format!("{stars}{}", parameter.name))
    };
    let with_default = |full: &ast::ParameterWithDefault| Parameter {
        default: full.default.as_ref().map(|default| source.spelt(default)),
        ..parameter("", &full.parameter)
    };
    let mut parameters: Vec<_> = written.posonlyargs.iter().skip(usize::from(is_bound)).map(with_default).collect();
    if !parameters.is_empty() {
        parameters.push(Parameter::named("/"));
    }
    let has_self = is_bound && written.posonlyargs.is_empty();
    parameters.extend(written.args.iter().skip(usize::from(has_self)).map(with_default));
    match &written.vararg {
        Some(rest) => parameters.push(parameter("*", rest)),
        None if !written.kwonlyargs.is_empty() => parameters.push(Parameter::named("*")),
        None => {}
    }
    parameters.extend(written.kwonlyargs.iter().map(with_default));
    parameters.extend(written.kwarg.as_ref().map(|rest| parameter("**", rest)));
    Signature { parameters, returns: function.returns.as_ref().map(|returns| source.annotation(returns)) }
}
