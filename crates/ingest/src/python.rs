//! What a Python package defines, for its API reference. Its source is parsed, and never imported.

mod assignments;
mod classes;
mod definitions;
mod exports;
mod functions;
mod modules;
mod nesting;
mod parsing;
mod program;
mod source;
mod stubs;

pub(crate) use definitions::{
    Attribute, AttributeKind, Class, Definition, Function, Member, Module, Object, Signature,
};
pub(crate) use modules::Modules;
pub(crate) use program::Program;
