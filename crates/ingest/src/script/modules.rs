//! Files of configuration, and those in the tree that they import.

use scopewell_page::paths;
use serde_json::Value as Json;

use super::evaluation::{Evaluation, FILE, Frame};
use super::syntax::Statement;
use super::value::{Call, Data, Value};
use super::{javascript, python};
use crate::unknowns::Place;

pub(super) const JAVASCRIPT_EXTENSIONS: [&str; 8] = ["ts", "mts", "cts", "js", "mjs", "cjs", "tsx", "jsx"];
/// Stands for the top of the tree in a path that begins with `__dirname`.
pub(super) const TOP: &str = "<top>/";

const MAX_SCRIPT_BYTES: usize = 512 << 10;
const MAX_FILES: usize = 500;
const MAX_BRACKETS: usize = 1000;
/// The parsers recurse once for each operator in a row, and a file may be nothing else. Only what is used is committed.
const STACK_BYTES: usize = 1 << 30;

impl Evaluation<'_> {
    /// What the generator would get from `file`.
    pub(super) fn configuration(&mut self, file: &str) -> Value {
        let place = Place::of(file);
        let read = std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
            thread.spawn_scoped(scope, || self.settings_in(file, &place)).ok()?.join().ok()
        });
        read.filter(|_| !self.is_exhausted()).unwrap_or_else(|| {
            self.faults.push((place.clone(), "it is too long or too deeply nested to follow".to_owned()));
            Value::new(Data::Unknown, &place)
        })
    }

    fn settings_in(&mut self, file: &str, place: &Place) -> Value {
        let exports = self.file(file, place);
        let unknown = exports.with(Data::Unknown);
        if file.ends_with(".py") {
            // Sphinx calls this, and it may change any setting.
            let setup = self.heap.member(&exports, "setup");
            self.apply(&setup, vec![unknown]);
            return exports;
        }
        let default = self.heap.member(&exports, "default");
        let settings = if matches!(default.data, Data::Nothing | Data::Unseen) { exports } else { default };
        let settings = settings.map(|one| match one.data {
            Data::Function(..) => self.apply(one, vec![unknown.clone()]),
            _ => one.clone(),
        });
        let settings = self.unwrapped(settings);
        // Next.js has its redirects as a function that returns them.
        let redirects = self.heap.member(&settings, "redirects");
        if let Data::Function(..) = redirects.data {
            let list = self.apply(&redirects, Vec::new());
            self.set_member(&settings, Some("redirects"), list);
        }
        settings
    }

    /// What a package's function was given, where it returns the configuration. It may have added to that.
    fn unwrapped(&mut self, mut settings: Value) -> Value {
        while let Data::Result(_, position) = settings.data
            && let Some(Call { name, arguments, .. }) = self.calls.get(position)
            && let [only] = arguments.as_slice()
        {
            // A function that a plugin made, as `withNextra` is, only adds that plugin.
            if !name.ends_with("()") {
                self.wrapper = Some(settings.place.clone());
            }
            settings = only.clone();
        }
        settings
    }

    pub(super) fn module(&mut self, name: &str, frame: &Frame, place: &Place) -> Value {
        let folder = paths::split(&frame.file).0;
        let candidates: Vec<_> = if frame.is_python() {
            let path = name.replace('.', "/");
            let folders = paths::folders_around(folder);
            folders.flat_map(|folder| [format!("{folder}{path}.py"), format!("{folder}{path}/__init__.py")]).collect()
        } else if let Some(path) = self.path_of(name, folder) {
            // TypeScript has a `.ts` file imported as `.js`.
            let stems = [path.clone(), format!("{path}/index"), paths::without_extension(&path).to_owned()];
            let named = stems.iter().flat_map(|stem| super::javascript_names(stem));
            [path.clone()].into_iter().chain(named).chain([format!("{path}.json")]).collect()
        } else {
            Vec::new()
        };
        if let Some(known) = self.modules.get(&format!("{folder}\n{name}")) {
            return known.clone();
        }
        let value = match candidates.iter().find(|file| self.tree.has_settings(file)) {
            Some(file) => self.file(file, place),
            None => Value::new(Data::External(name.trim_start_matches("node:").into()), place),
        };
        self.modules.insert(format!("{folder}\n{name}"), value.clone());
        value
    }

    /// The path in the tree that an import names. `@/` is by custom a package's `src` folder, or else its top.
    fn path_of(&self, name: &str, folder: &str) -> Option<String> {
        // Fumadocs generates this folder, whose names say more than its files do.
        if name.contains("/.source") {
            return None;
        }
        let Some(inside) = name.strip_prefix("@/").or(name.strip_prefix("~/")) else {
            return name.starts_with('.').then(|| paths::join(folder, name)).flatten();
        };
        let package = paths::folders_around(folder)
            .find(|outer| self.tree.has(&format!("{outer}package.json")))
            .unwrap_or_default();
        let mut places = ["src/", ""].into_iter().filter_map(|top| paths::join(&format!("{package}{top}"), inside));
        places.find(|path| self.tree.has_under(path))
    }

    /// A file's exports.
    fn file(&mut self, file: &str, place: &Place) -> Value {
        if let Some(known) = self.modules.get(file) {
            return known.clone();
        }
        // A file that imports itself gets this.
        self.modules.insert(file.to_owned(), Value::new(Data::Unknown, place));
        let outer = self.branch.take();
        let exports = self.load(file).unwrap_or_else(|cause| {
            // What an imported file would have given is reported only if a setting needs it.
            if place.line.is_none() {
                self.faults.push((place.clone(), cause));
            }
            Value::new(Data::Unknown, place)
        });
        self.branch = outer;
        self.modules.insert(file.to_owned(), exports.clone());
        exports
    }

    fn load(&mut self, file: &str) -> Result<Value, String> {
        if self.texts.len() >= MAX_FILES {
            return Err(format!("it imports more than {MAX_FILES} files"));
        }
        let text = self.tree.settings_text(file)?;
        let statements = if text.len() > MAX_SCRIPT_BYTES {
            Err(format!("it is larger than {} KiB", MAX_SCRIPT_BYTES >> 10))
        } else if deepest_brackets(&text) > MAX_BRACKETS {
            Err(format!("its brackets are nested more than {MAX_BRACKETS} deep"))
        } else if file.ends_with(".json") {
            let data = serde_json::from_str(&text).map_err(|error| error.to_string())?;
            self.texts.push(String::new());
            return Ok(self.json(&data, &Place::of(file)));
        } else if file.ends_with(".py") {
            python::parse(&text)
        } else {
            javascript::parse(file, &text)
        };
        self.texts.push(text);
        Ok(self.exports(file, &statements?))
    }

    fn exports(&mut self, file: &str, statements: &[Statement]) -> Value {
        let place = Place::of(file);
        let [scope, module, exports] = [(); 3].map(|()| self.heap.new_object(None));
        let object = |id| Value::new(Data::Object(id), &place);
        let text = |text: &str| Value::new(Data::Text(text.into()), &place);
        self.set_field(scope, FILE, text(file));
        if !file.ends_with(".py") {
            self.set_field(scope, "__dirname", text(&format!("{TOP}{}", paths::split(file).0)));
            self.set_field(scope, "module", object(module));
            self.set_field(scope, "exports", object(exports));
            self.set_field(module, "exports", object(exports));
        }
        self.run(statements, Frame::new(scope, file.into()), &place);
        if file.ends_with(".py") { object(scope) } else { self.heap.member(&object(module), "exports") }
    }

    fn json(&mut self, data: &Json, place: &Place) -> Value {
        let data = match data {
            Json::Null => Data::Nothing,
            Json::Bool(flag) => Data::Flag(*flag),
            Json::Number(number) => number.as_i64().map_or(Data::Unknown, Data::Number),
            Json::String(text) => Data::Text(text.as_str().into()),
            Json::Array(items) => {
                let items = items.iter().map(|item| self.json(item, place)).collect();
                self.heap.new_list(items)
            }
            Json::Object(fields) => {
                let object = self.heap.new_object(None);
                for (key, field) in fields {
                    let field = self.json(field, place);
                    self.set_field(object, key, field);
                }
                Data::Object(object)
            }
        };
        Value::new(data, place)
    }
}

fn deepest_brackets(text: &str) -> usize {
    let depths = text.bytes().scan(0_usize, |depth, byte| {
        match byte {
            b'(' | b'[' | b'{' => *depth += 1,
            b')' | b']' | b'}' => *depth = depth.saturating_sub(1),
            _ => {}
        }
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}
