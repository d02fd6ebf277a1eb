//! A module's text becomes its definitions.

use ruff_python_ast::{self as ast, Expr, Stmt};
use ruff_python_parser::parse_module;

use super::assignments::{self, Assignment};
use super::definitions::{Class, Definition, MAX_NAME_BYTES, Member, Members, Module};
use super::source::{Source, docstring_of, dotted, last_name};
use super::{exports, functions, nesting};

const MAX_MODULE_BYTES: usize = 4 << 20;
/// Enough for the deepest tree that [`nesting::check`] lets through. Only what is used is committed.
const STACK_BYTES: usize = 256 << 20;
const FIELD_DECORATORS: [&str; 4] = ["dataclass", "define", "frozen", "mutable"];

struct Parser<'t> {
    source: Source<'t>,
    /// Its members are those of the module alone.
    module: Module,
    /// The classes that are open, each with its path.
    classes: Vec<(String, Members)>,
}

/// When a statement runs.
#[derive(Clone, Copy, Default)]
struct Branch {
    is_for_checkers: bool,
    is_conditional: bool,
    /// In an `except` clause.
    is_fallback: bool,
    /// In `__init__`, of which only assignments to `self` count.
    is_in_constructor: bool,
}

/// `module` has only its name and its folder so far.
pub(super) fn parse(text: &str, module: Module) -> Result<Module, String> {
    if text.len() > MAX_MODULE_BYTES {
        return Err(format!("it is larger than {} MiB", MAX_MODULE_BYTES >> 20));
    }
    nesting::check(text)?;
    let read = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        thread.spawn_scoped(scope, || read(text, module)).ok()?.join().ok()
    });
    read.unwrap_or_else(|| Err("the parser failed".to_owned()))
}

fn read(text: &str, module: Module) -> Result<Module, String> {
    let parsed = parse_module(text).map_err(|error| {
        let before = text.get(..error.location.start().into()).unwrap_or_default();
        format!("{} at line {}", error.error, before.matches('\n').count() + 1)
    })?;
    let mut parser = Parser { source: Source { text, tokens: parsed.tokens() }, module, classes: Vec::new() };
    parser.module.docstring = docstring_of(parsed.syntax().body.first());
    parser.block(&parsed.syntax().body, Branch::default());
    Ok(parser.module)
}

impl Parser<'_> {
    fn members(&mut self) -> &mut Members {
        self.classes.last_mut().map_or(&mut self.module.members, |(_, members)| members)
    }

    fn block(&mut self, statements: &[Stmt], branch: Branch) {
        for (position, statement) in statements.iter().enumerate() {
            if self.classes.is_empty() {
                exports::follow(statement, &mut self.module);
            }
            if let Some(assignment) = Assignment::of(statement, statements.get(position + 1)) {
                self.assign(&assignment, branch);
            } else if !self.compound(statement, branch) && !branch.is_in_constructor {
                self.definition(statement, branch);
            }
        }
    }

    /// Reads the blocks of a statement that may hold definitions, if it is one.
    fn compound(&mut self, statement: &Stmt, branch: Branch) -> bool {
        let conditional = Branch { is_conditional: true, ..branch };
        match statement {
            Stmt::If(choice) => {
                let is_for_checkers = branch.is_for_checkers || last_name(&choice.test) == "TYPE_CHECKING";
                let is_for_scripts =
                    choice.test.as_compare_expr().is_some_and(|test| last_name(&test.left) == "__name__");
                if !is_for_scripts {
                    self.block(&choice.body, Branch { is_for_checkers, ..conditional });
                }
                for clause in &choice.elif_else_clauses {
                    self.block(&clause.body, conditional);
                }
            }
            Stmt::Try(attempt) => {
                self.block(&attempt.body, branch);
                self.block(&attempt.orelse, branch);
                for ast::ExceptHandler::ExceptHandler(handler) in &attempt.handlers {
                    self.block(&handler.body, Branch { is_fallback: true, ..conditional });
                }
                self.block(&attempt.finalbody, branch);
            }
            Stmt::With(with) => self.block(&with.body, branch),
            _ => return false,
        }
        true
    }

    fn definition(&mut self, statement: &Stmt, branch: Branch) {
        match statement {
            Stmt::FunctionDef(function) => {
                let (source, is_method) = (self.source, !self.classes.is_empty());
                if let Some(member) = functions::member(function, is_method, source, self.members()) {
                    self.define(member, branch);
                }
                if is_method && function.name.as_str() == "__init__" {
                    self.block(&function.body, Branch { is_in_constructor: true, ..branch });
                }
            }
            Stmt::ClassDef(class) => {
                let member = self.class(class);
                self.define(member, branch);
            }
            Stmt::Import(import) => {
                for alias in &import.names {
                    let top = alias.name.split('.').next().unwrap_or_default();
                    match &alias.asname {
                        Some(name) => self.import(name, alias.name.to_string(), branch),
                        None => self.import(top, top.to_owned(), branch),
                    }
                }
            }
            Stmt::ImportFrom(import) => self.import_from(import, branch),
            Stmt::Delete(delete) => {
                for name in delete.targets.iter().filter_map(Expr::as_name_expr) {
                    self.members().remove(&name.id);
                }
            }
            _ => {}
        }
    }

    fn import_from(&mut self, import: &ast::StmtImportFrom, branch: Branch) {
        let mut names: Vec<_> = self.module.name.split('.').collect();
        let ups = import.level as usize;
        let kept = (names.len() + usize::from(self.module.folder.is_some())).saturating_sub(ups);
        names.truncate(if ups == 0 { 0 } else { kept });
        names.extend(import.module.as_deref());
        let from = names.join(".");
        for alias in import.names.iter().filter(|_| from.len() <= MAX_NAME_BYTES) {
            match alias.name.as_str() {
                "*" => self.module.stars.push(from.clone()),
                name => self.import(alias.asname.as_deref().unwrap_or(name), format!("{from}.{name}"), branch),
            }
        }
    }

    fn import(&mut self, name: &str, path: String, branch: Branch) {
        if path.len() <= MAX_NAME_BYTES {
            self.define(Member::new(name, Definition::Import { path, is_starred: false }), branch);
        }
    }

    fn define(&mut self, member: Member, branch: Branch) {
        let is_known = self.members().get(&member.name).is_some_and(|known| !known.is_for_checkers);
        if !(is_known && (branch.is_fallback || branch.is_for_checkers)) {
            self.members().set(Member { is_for_checkers: branch.is_for_checkers, ..member });
        }
    }

    fn class(&mut self, class: &ast::StmtClassDef) -> Member {
        let bases = class.bases();
        let base_paths = bases.iter().filter_map(|base| match base {
            Expr::Subscript(generic) => self.path_of(&generic.value),
            plain => self.path_of(plain),
        });
        let base_paths = base_paths.collect();
        let takes_fields = bases.iter().any(|base| last_name(base) == "NamedTuple")
            || class
                .decorator_list
                .iter()
                .any(|decorator| FIELD_DECORATORS.contains(&last_name(&decorator.expression)));

        let outer = self.classes.last().map_or(&self.module.name, |(path, _)| path);
        let path = Some(format!("{outer}.{}", class.name)).filter(|path| path.len() <= MAX_NAME_BYTES);
        self.classes.push((path.unwrap_or_default(), Members::default()));
        self.block(&class.body, Branch::default());
        let mut members = self.classes.pop().map(|(_, members)| members).unwrap_or_default();
        assignments::order_fields(class, &mut members);

        let bases = bases.iter().map(|base| self.source.spelt(base)).collect();
        let definition = Definition::Class(Class { bases, base_paths, takes_fields, members });
        Member { docstring: docstring_of(class.body.first()), ..Member::new(&class.name, definition) }
    }

    /// The absolute path of a dotted name, by what its first name means at this point of the source.
    fn path_of(&self, expression: &Expr) -> Option<String> {
        let names = dotted(expression)?;
        let (first, rest) = names.split_first()?;
        let in_class = self.classes.last().filter(|(_, members)| members.get(first).is_some());
        let (scope, members) = in_class.map_or((&self.module.name, &self.module.members), |(path, all)| (path, all));
        let start = match members.get(first).map(|member| &member.definition) {
            Some(Definition::Import { path, .. }) => path.clone(),
            _ => format!("{scope}.{first}"),
        };
        Some([&[start.as_str()], rest].concat().join("."))
    }

    fn assign(&mut self, assignment: &Assignment<'_>, branch: Branch) {
        if !branch.is_in_constructor && assignment.sets_docstring(self.members()) {
            return;
        }
        let (source, alias) = (self.source, assignment.aliased().and_then(|value| self.path_of(value)));
        for mut member in assignment.members(source, alias, branch.is_in_constructor) {
            member.is_for_checkers = branch.is_for_checkers;
            assignments::add(member, branch.is_conditional, self.members());
        }
    }
}
