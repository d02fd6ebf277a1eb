//! All that is kept of a module: names, signatures and documentation. No body and no ordinary comment is.

use std::collections::HashMap;
use std::sync::Arc;

/// Of a name or a path. Each use makes a copy, so what has a longer one is passed over.
pub(super) const MAX_NAME_BYTES: usize = 1000;
/// A longer signature has a line for each parameter.
const MAX_SIGNATURE_LINE: usize = 100;

/// What a dotted name stands for. It is never an import.
#[derive(Clone)]
pub(crate) enum Object {
    Module(Arc<Module>),
    Member(Arc<Member>),
}

#[derive(Clone, Default)]
pub(crate) struct Module {
    pub(crate) name: String,
    /// A package's own folder.
    pub(super) folder: Option<String>,
    pub(crate) docstring: Option<String>,
    pub(super) members: Members,
    /// The modules from which it imports `*`.
    pub(super) stars: Vec<String>,
    /// Its `__all__`.
    pub(super) exports: Option<Vec<Export>>,
}

#[derive(Clone)]
pub(super) enum Export {
    Name(String),
    Removed(String),
    /// The `__all__` of this module.
    AllOf(String),
    Computed,
}

/// In the order of the source.
#[derive(Clone, Default)]
pub(crate) struct Members {
    list: Vec<Option<Arc<Member>>>,
    positions: HashMap<String, usize>,
}

#[derive(Clone)]
pub(crate) struct Member {
    pub(crate) name: String,
    pub(crate) docstring: Option<String>,
    /// Its `#:` comment.
    pub(crate) comment: Option<String>,
    /// It stands under `if TYPE_CHECKING`, so a running program lacks it.
    pub(crate) is_for_checkers: bool,
    pub(crate) definition: Definition,
}

/// Each path in it is absolute.
#[derive(Clone)]
pub(crate) enum Definition {
    Import { path: String, is_starred: bool },
    Function(Function),
    Class(Class),
    Attribute(Attribute),
}

#[derive(Clone)]
pub(crate) struct Function {
    pub(crate) binding: Binding,
    pub(crate) is_async: bool,
    /// Without `self` or `cls`. There is none if the source has only overloads.
    pub(crate) signature: Option<Signature>,
    pub(crate) overloads: Vec<Signature>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Binding {
    Usual,
    Class,
    Static,
}

#[derive(Clone)]
pub(crate) struct Class {
    /// As they are written.
    pub(crate) bases: Vec<String>,
    pub(super) base_paths: Vec<String>,
    /// A dataclass or the like, whose fields are its constructor's parameters.
    pub(crate) takes_fields: bool,
    pub(crate) members: Members,
}

#[derive(Clone, Default)]
pub(crate) struct Attribute {
    pub(crate) kind: AttributeKind,
    pub(crate) annotation: Option<Annotation>,
    pub(crate) value: Option<String>,
    pub(crate) is_literal: bool,
    /// The path of its value, if that is only a name, or of a property's getter.
    pub(crate) alias: Option<String>,
    /// What it adds to a dataclass's constructor.
    pub(super) field: Option<Parameter>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum AttributeKind {
    #[default]
    Variable,
    /// It is only set on `self`, in `__init__`.
    Instance,
    Property,
    TypeAlias,
}

#[derive(Clone, Default)]
pub(crate) struct Signature {
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) returns: Option<Annotation>,
}

#[derive(Clone, Default)]
pub(crate) struct Parameter {
    /// With its stars. `/` and `*` count as parameters.
    pub(crate) name: String,
    pub(crate) annotation: Option<Annotation>,
    pub(crate) default: Option<String>,
    pub(super) is_keyword_field: bool,
}

#[derive(Clone)]
pub(crate) struct Annotation {
    pub(crate) text: String,
    /// From `Annotated[..., Doc("...")]`.
    pub(crate) doc: Option<String>,
}

impl Object {
    pub(crate) fn definition(&self) -> Option<&Definition> {
        match self {
            Self::Module(_) => None,
            Self::Member(member) => Some(&member.definition),
        }
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Module(one), Self::Module(other)) => one.name == other.name,
            (Self::Member(one), Self::Member(other)) => Arc::ptr_eq(one, other),
            _ => false,
        }
    }
}

impl Member {
    pub(super) fn new(name: &str, definition: Definition) -> Self {
        Self { name: name.to_owned(), docstring: None, comment: None, is_for_checkers: false, definition }
    }

    pub(crate) fn class(&self) -> Option<&Class> {
        if let Definition::Class(class) = &self.definition { Some(class) } else { None }
    }

    pub(crate) fn is_import(&self) -> bool {
        matches!(self.definition, Definition::Import { .. })
    }
}

impl Members {
    pub(crate) fn get(&self, name: &str) -> Option<&Arc<Member>> {
        self.list.get(*self.positions.get(name)?)?.as_ref()
    }

    pub(super) fn get_mut(&mut self, name: &str) -> Option<&mut Member> {
        self.list.get_mut(*self.positions.get(name)?)?.as_mut().map(Arc::make_mut)
    }

    /// One that replaces another takes its place.
    pub(super) fn set(&mut self, member: impl Into<Arc<Member>>) {
        let member = member.into();
        if member.name.len() > MAX_NAME_BYTES {
            return;
        }
        let position = *self.positions.entry(member.name.clone()).or_insert(self.list.len());
        match self.list.get_mut(position) {
            Some(place) => *place = Some(member),
            None => self.list.push(Some(member)),
        }
    }

    pub(super) fn remove(&mut self, name: &str) {
        if let Some(place) = self.positions.remove(name).and_then(|position| self.list.get_mut(position)) {
            *place = None;
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Arc<Member>> {
        self.list.iter().flatten()
    }
}

impl Function {
    /// Its overloads, or else its own signature.
    pub(crate) fn signatures(&self) -> &[Signature] {
        if self.overloads.is_empty() { self.signature.as_slice() } else { &self.overloads }
    }

    /// What stands before its brackets.
    pub(crate) fn lead(&self, name: &str) -> String {
        let decorator = match self.binding {
            Binding::Usual => "",
            Binding::Class => "@classmethod\n",
            Binding::Static => "@staticmethod\n",
        };
        format!("{decorator}{}def {name}", if self.is_async { "async " } else { "" })
    }
}

impl Signature {
    /// `lead` is what stands before its brackets.
    pub(crate) fn written(&self, lead: &str, has_annotations: bool) -> String {
        let parameters: Vec<_> = self.parameters.iter().map(|parameter| parameter.written(has_annotations)).collect();
        let returns = self.returns.as_ref().filter(|_| has_annotations);
        let returns = returns.map(|returns| format!(" -> {}", returns.text)).unwrap_or_default();
        let line = format!("{lead}({}){returns}", parameters.join(", "));
        if line.len() <= MAX_SIGNATURE_LINE || parameters.is_empty() {
            return line;
        }
        format!("{lead}(\n    {},\n){returns}", parameters.join(",\n    "))
    }
}

impl Parameter {
    pub(super) fn named(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    fn written(&self, has_annotation: bool) -> String {
        let name = &self.name;
        match (self.annotation.as_ref().filter(|_| has_annotation), &self.default) {
            (Some(annotation), Some(default)) => format!("{name}: {} = {default}", annotation.text),
            (Some(annotation), None) => format!("{name}: {}", annotation.text),
            (None, Some(default)) => format!("{name}={default}"),
            (None, None) => name.clone(),
        }
    }
}

impl Attribute {
    /// `lead` ends with its name.
    pub(crate) fn written(lead: &str, annotation: Option<&Annotation>, value: Option<&str>) -> String {
        let annotation = annotation.map(|annotation| format!(": {}", annotation.text)).unwrap_or_default();
        format!("{lead}{annotation}{}", value.map(|value| format!(" = {value}")).unwrap_or_default())
    }
}
