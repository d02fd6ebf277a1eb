//! The files that a command needs in order to run, found from how programs are usually installed.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use scopewell_problem::Problem;

use super::route::Route;
use super::surroundings::Surroundings;

const CODE_FOLDERS: [&str; 7] = ["bin", "sbin", "lib", "lib32", "lib64", "libexec", "share"];
/// All of `/etc` would hold `shadow` and private keys, which root can read with no capability.
const SETTINGS: [&str; 22] = [
    "alternatives",
    "ca-certificates",
    "crypto-policies",
    "fonts",
    "group",
    "hosts",
    "ld.so.cache",
    "locale.alias",
    "localtime",
    "mime.types",
    "nsswitch.conf",
    "os-release",
    "passwd",
    "pki/ca-trust",
    "pki/tls/cert.pem",
    "pki/tls/certs/ca-bundle.crt",
    "protocols",
    "services",
    "ssl/cert.pem",
    "ssl/certs",
    "ssl/openssl.cnf",
    "timezone",
];
/// Without a version at the end.
const INTERPRETERS: [&str; 13] =
    ["bash", "bun", "deno", "java", "node", "nodejs", "perl", "php", "pypy", "python", "ruby", "sh", "tsx"];
const JAVASCRIPT: [&str; 6] = ["cjs", "cts", "js", "mjs", "mts", "ts"];
const OTHER_SCRIPTS: [&str; 7] = ["jar", "php", "pl", "py", "pyz", "rb", "sh"];
const JAVASCRIPT_FOLDERS: [&str; 5] = ["build", "dist", "lib", "out", "src"];
/// As much of a script as the kernel reads for its interpreter.
const FIRST_LINE_BYTES: u64 = 256;

pub(super) struct ProgramFiles<'a> {
    surroundings: &'a Surroundings,
    /// What is run, or says what is. Whoever can change one of these chooses what else is found.
    pub(super) leads: Vec<Route>,
    /// What those may load, and what every program needs.
    pub(super) libraries: Vec<Route>,
}

impl<'a> ProgramFiles<'a> {
    pub(super) fn of(command: &[OsString], surroundings: &'a Surroundings) -> Result<Self, Problem> {
        let mut files = Self { surroundings, leads: Vec::new(), libraries: Vec::new() };
        for prefix in ["/", "/usr", "/usr/local"] {
            files.add_libraries(Path::new(prefix), CODE_FOLDERS);
        }
        files.add_libraries(Path::new("/etc"), SETTINGS);
        files.add_libraries(Path::new("/nix"), ["store"]);
        files.add_command(command)?;
        Ok(files)
    }

    fn add_command(&mut self, words: &[OsString]) -> Result<(), Problem> {
        let Some((name, arguments)) = words.split_first() else { return Ok(()) };
        let file = self.find(name).ok_or_else(|| {
            Problem::new(format!("cannot find the program {}", name.display()), "install it, or give its whole path")
        })?;
        self.add_program(&file)?;

        let kind = name_of(&file).trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
        if kind == "env" {
            return self.add_command(command_of_env(arguments));
        }
        if INTERPRETERS.contains(&kind)
            && let Some(script) = self.script_among(arguments)
        {
            self.add_lead(&script);
        }
        Ok(())
    }

    fn find(&self, name: &OsStr) -> Option<PathBuf> {
        if name.as_encoded_bytes().contains(&b'/') {
            return Some(self.surroundings.absolute(name)).filter(|file| file.is_file());
        }
        self.surroundings.search_path().map(|folder| folder.join(name)).find(|file| {
            file.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.permissions().mode() & 0o111 != 0)
        })
    }

    /// Only the first, since later ones are the script's own arguments.
    fn script_among(&self, arguments: &[OsString]) -> Option<PathBuf> {
        let own = arguments.iter().take_while(|word| *word != "-m" && *word != "-c");
        own.map(|word| self.surroundings.absolute(word)).find(|file| is_script(file))
    }

    fn add_program(&mut self, file: &Path) -> Result<(), Problem> {
        if self.add_lead(file) { self.add_command(&interpreter_of(file)) } else { Ok(()) }
    }

    /// Whether the file is new. Scripts can name each other as interpreters without end.
    fn add_lead(&mut self, file: &Path) -> bool {
        let route = Route::to(file);
        if self.leads.iter().any(|lead| lead.real == route.real && lead.links == route.links) {
            return false;
        }
        self.leads.push(route.clone());
        // A virtual environment's Python is a link, so the environment is known only by where that link is.
        for stop in route.link_paths().filter(|link| link.is_file()).chain([route.real.as_path()]) {
            self.add_installation(stop);
        }
        self.add_modules(&route.real);
        true
    }

    fn add_installation(&mut self, file: &Path) {
        if let Some(packages) = outermost_node_modules(file) {
            self.libraries.push(Route::to(packages));
            return;
        }
        let Some((folder, prefix)) = file.parent().zip(file.ancestors().nth(2)) else { return };
        if name_of(folder) == "shims" && prefix.join("versions").is_dir() {
            self.add_libraries(prefix, ["libexec", "plugins", "pyenv.d", "shims", "version", "versions"]);
        }
        if name_of(folder) != "bin" {
            return;
        }
        // Never the whole prefix, which can be a home, a project, or the parent of other environments.
        self.add_libraries(prefix, ["lib", "lib64", "libexec"]);
        if prefix.join("conda-meta").is_dir() {
            self.add_libraries(prefix, ["bin", "share", "ssl"]);
        }
        if prefix.join("pyvenv.cfg").is_file() {
            self.add_virtual_environment(prefix);
        }
    }

    fn add_virtual_environment(&mut self, prefix: &Path) {
        let settings = prefix.join("pyvenv.cfg");
        if !self.add_lead(&settings) {
            return;
        }
        self.add_libraries(prefix, ["bin"]);
        // One that was made with copies has no link to the Python whose library it uses.
        let text = std::fs::read_to_string(settings).unwrap_or_default();
        let home = text.lines().find_map(|line| line.strip_prefix("home = ")).map(|home| prefix.join(home));
        for python in home.map(|home| home.join("python3")).into_iter().chain([prefix.join("bin/python")]) {
            if python.is_file() {
                self.add_lead(&python);
            }
        }
    }

    /// A script's folder is often a project or a home, so only the code in it is taken.
    fn add_modules(&mut self, script: &Path) {
        let Some(folder) = script.parent() else { return };
        if outermost_node_modules(script).is_some() {
            return;
        }
        if extension_of(script) == "py" {
            self.add_entries(folder, |entry| extension_of(entry) == "py" || entry.join("__init__.py").is_file());
        }
        if JAVASCRIPT.contains(&extension_of(script)) {
            self.add_entries(folder, |entry| JAVASCRIPT.contains(&extension_of(entry)) && entry.is_file());
            for above in folder.ancestors() {
                self.add_libraries(above, ["node_modules"]);
            }
            if let Some(package) = folder.ancestors().find(|above| above.join("package.json").is_file()) {
                self.add_libraries(package, ["package.json"]);
                let own = JAVASCRIPT_FOLDERS
                    .map(|name| package.join(name))
                    .into_iter()
                    .find(|own| script.starts_with(own) && !self.surroundings.folder.real.starts_with(own));
                self.libraries.extend(own.map(|own| Route::to(&own)));
            }
        }
    }

    fn add_entries(&mut self, folder: &Path, is_code: impl Fn(&Path) -> bool) {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let path = entry.path();
            if !path.is_symlink() && is_code(&path) {
                self.libraries.push(Route::to(&path));
            }
        }
    }

    fn add_libraries<const N: usize>(&mut self, folder: &Path, names: [&str; N]) {
        let present = names.map(|name| folder.join(name)).into_iter().filter(|path| path.exists());
        self.libraries.extend(present.map(|path| Route::to(&path)));
    }
}

fn is_script(file: &Path) -> bool {
    let extension = extension_of(file);
    file.is_file()
        && (JAVASCRIPT.contains(&extension) || OTHER_SCRIPTS.contains(&extension) || !interpreter_of(file).is_empty())
}

/// The words of its `#!` line, if it has one.
fn interpreter_of(file: &Path) -> Vec<OsString> {
    let mut start = Vec::new();
    let _ = File::open(file).and_then(|file| file.take(FIRST_LINE_BYTES).read_to_end(&mut start));
    let start = String::from_utf8_lossy(&start);
    let line = start.strip_prefix("#!").and_then(|rest| rest.lines().next()).unwrap_or_default();
    line.split_whitespace().map(Into::into).collect()
}

/// What `env` runs, after its options and variables.
fn command_of_env(mut words: &[OsString]) -> &[OsString] {
    while let Some((word, rest)) = words.split_first() {
        let word = word.to_string_lossy();
        if word == "-u" || word == "-C" {
            words = rest.get(1..).unwrap_or_default();
        } else if word.starts_with('-') || word.contains('=') {
            words = rest;
        } else {
            break;
        }
    }
    words
}

fn outermost_node_modules(file: &Path) -> Option<&Path> {
    file.ancestors().filter(|folder| name_of(folder) == "node_modules").last()
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(OsStr::to_str).unwrap_or_default()
}

fn extension_of(path: &Path) -> &str {
    path.extension().and_then(OsStr::to_str).unwrap_or_default()
}
