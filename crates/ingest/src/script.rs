//! Configuration that is written in JavaScript, TypeScript or Python.
//!
//! None of it is run. It is parsed, and what follows from its literals alone is worked out. Whatever needs a package,
//! the environment or the disk stays unknown, with the line where it comes in.

mod builtins;
mod changes;
mod evaluation;
mod javascript;
mod modules;
mod python;
mod setting;
mod syntax;
mod value;

pub(crate) use setting::Setting;

use self::evaluation::Evaluation;
use self::value::{Call, Data, Heap, Value};
use crate::tree::Tree;
use crate::unknowns::{Place, Unknowns};

/// The values of one configuration file and of those that it imports from the tree.
pub(crate) struct Script<'u> {
    heap: Heap,
    /// A JavaScript file's default export, or a Python file's names.
    result: Value,
    /// Each call of a package's function.
    calls: Vec<Call>,
    /// Fields that are set on an object that could not be followed.
    stray_changes: Vec<(String, Value)>,
    texts: Vec<String>,
    wrapper: Option<Place>,
    unknowns: &'u Unknowns,
}

impl<'u> Script<'u> {
    /// A file that cannot be parsed gives a script of which nothing is known.
    pub(crate) fn read(tree: &Tree, file: &str, unknowns: &'u Unknowns) -> Self {
        let mut evaluation = Evaluation::new(tree);
        let result = evaluation.configuration(file);
        for (place, cause) in &evaluation.faults {
            unknowns.unreadable(place, cause);
        }
        let Evaluation { heap, calls, stray_changes, texts, wrapper, .. } = evaluation;
        Self { heap, result, calls, stray_changes, texts, wrapper, unknowns }
    }

    /// The first of these files that the tree has.
    pub(crate) fn read_first(
        tree: &Tree,
        files: impl IntoIterator<Item = String>,
        unknowns: &'u Unknowns,
    ) -> Option<Self> {
        let file = files.into_iter().find(|file| tree.has_settings(file))?;
        Some(Self::read(tree, &file, unknowns))
    }

    pub(crate) fn settings(&self) -> Setting<'_> {
        Setting::new(self, String::new(), self.result.clone())
    }

    /// The arguments of each call to a package's function, such as `@astrojs/starlight` or `tags.add`. What such a
    /// call returns is named with `()` after it.
    pub(crate) fn all_arguments_to(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<Vec<Setting<'_>>> {
        self.calls.iter().filter(|call| is_wanted(&call.name)).map(|call| self.arguments_of(call)).collect()
    }

    /// The first argument of each such call.
    pub(crate) fn arguments_to(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<Setting<'_>> {
        self.all_arguments_to(is_wanted).into_iter().filter_map(|arguments| arguments.into_iter().next()).collect()
    }

    /// The same, for the calls that every build makes.
    pub(crate) fn certain_arguments_to(&self, name: &str) -> Vec<Setting<'_>> {
        let calls = self.calls.iter().filter(|call| call.name == name && call.is_certain);
        calls.flat_map(|call| self.arguments_of(call)).filter(Setting::is_certain).collect()
    }

    fn arguments_of(&self, call: &Call) -> Vec<Setting<'_>> {
        call.arguments.iter().map(|argument| Setting::new(self, call.name.clone(), argument.clone())).collect()
    }

    /// The call that gave a value.
    fn call_of(&self, value: &Value) -> Option<&Call> {
        if let Data::Result(_, position) = value.data { self.calls.get(position) } else { None }
    }

    /// Whether the text of a file that was read sets something of this name.
    fn mentions(&self, name: &str) -> bool {
        self.texts.iter().any(|text| {
            text.match_indices(name).any(|(offset, _)| {
                let (before, rest) = text.split_at(offset);
                let line = before.rsplit('\n').next().unwrap_or_default().trim_start();
                let after = rest.split_at(name.len()).1.trim_start_matches(['"', '\'', ']', ' ', '+']);
                [":", "=", ".append", ".extend", ".insert", ".push"].iter().any(|change| after.starts_with(change))
                    && !before.ends_with(|last: char| last.is_alphanumeric() || last == '_')
                    && !line.starts_with(['#', '*'])
                    && !line.starts_with("//")
            })
        })
    }
}

/// The names that a JavaScript or TypeScript file called `stem` can have.
pub(crate) fn javascript_names(stem: &str) -> impl Iterator<Item = String> {
    modules::JAVASCRIPT_EXTENSIONS.iter().map(move |extension| format!("{stem}.{extension}"))
}
