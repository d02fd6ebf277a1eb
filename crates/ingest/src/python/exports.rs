//! A module's `__all__`, as its statements build it.

use ruff_python_ast::{Expr, Operator, Stmt};

use super::definitions::{Definition, Export, Module};
use super::source::{dotted, literal_text};

const ALL: &str = "__all__";

pub(super) fn follow(statement: &Stmt, module: &mut Module) {
    let is_all = |target: &Expr| target.as_name_expr().is_some_and(|name| name.id.as_str() == ALL);
    let (value, replaces) = match statement {
        Stmt::Assign(assign) if assign.targets.iter().any(is_all) => (&*assign.value, true),
        Stmt::AnnAssign(assign)
            if is_all(&assign.target)
                && let Some(value) = &assign.value =>
        {
            (&**value, true)
        }
        Stmt::AugAssign(assign) if is_all(&assign.target) => (&*assign.value, false),
        Stmt::Expr(effect)
            if let Expr::Call(call) = &*effect.value
                && let Some([ALL, method]) = dotted(&call.func).as_deref()
                && let Some(argument) = call.arguments.args.last() =>
        {
            if *method == "remove" {
                let removed = literal_text(argument).map_or(Export::Computed, |name| Export::Removed(name.to_owned()));
                return module.exports.get_or_insert_default().push(removed);
            }
            (argument, false)
        }
        _ => return,
    };
    let mut earlier = module.exports.take().unwrap_or_default();
    let mut exports = if replaces { Vec::new() } else { std::mem::take(&mut earlier) };
    gather(value, module, &mut earlier, &mut exports);
    module.exports = Some(exports);
}

fn gather(value: &Expr, module: &Module, earlier: &mut Vec<Export>, exports: &mut Vec<Export>) {
    let parts: Vec<&Expr> = match value {
        Expr::StringLiteral(name) => return exports.push(Export::Name(name.value.to_str().to_owned())),
        Expr::Name(name) if name.id.as_str() == ALL => {
            // The earlier names go first wherever they stand, which spares moving them all.
            std::mem::swap(exports, earlier);
            return exports.append(earlier);
        }
        Expr::List(list) => list.elts.iter().collect(),
        Expr::Tuple(tuple) => tuple.elts.iter().collect(),
        Expr::Set(set) => set.elts.iter().collect(),
        Expr::Starred(starred) => vec![&starred.value],
        Expr::BinOp(sum) if sum.op == Operator::Add => vec![&sum.left, &sum.right],
        Expr::Call(call) if matches!(dotted(&call.func).as_deref(), Some(["list" | "tuple" | "sorted"])) => {
            call.arguments.args.iter().collect()
        }
        other => return exports.push(owner_of(other, module).map_or(Export::Computed, Export::AllOf)),
    };
    for part in parts {
        gather(part, module, earlier, exports);
    }
}

/// The module whose `__all__` a name stands for.
fn owner_of(value: &Expr, module: &Module) -> Option<String> {
    let names = dotted(value)?;
    let (first, rest) = names.split_first()?;
    let start = match module.members.get(first).map(|member| &member.definition) {
        Some(Definition::Import { path, .. }) => path.clone(),
        // Importing from a submodule gives its package that name.
        _ => format!("{}.{first}", module.name),
    };
    Some([&[start.as_str()], rest].concat().join(".").strip_suffix(".__all__")?.to_owned())
}
