//! Which words of a command name a package, for each program that fetches one and runs it.

use super::Registry;

crate::patterns! {
    LOCAL = r"\A(?:[./~$]|file:|[A-Za-z]:[/\\])|\A[^:]*\.(?:py|[cm]?[jt]s|whl|tgz)\z";
    /// The flags of `docker run` that take no value. It has far more that do.
    CONTAINER_SWITCH = r"\A(?:-[ditPq]+|-[a-z]\S+|--(?:rm|init|interactive|tty|detach|privileged|read-only|quiet|publish-all|no-healthcheck|oom-kill-disable|sig-proxy|use-api-socket|disable-content-trust|replace))\z";
    NPM_FLAG_WITH_VALUE = r"\A(?:-[cwC]|--(?:call|registry|cache|prefix|userconfig|workspace|node-options|loglevel|shell|dir|allow-build|reporter|config|import-map))\z";
    PYTHON_FLAG_WITH_VALUE = r"(?x)\A(?:-[bcfiCP]|-p|--(?:python[\w-]*|(?:extra-)?index(?:-url|-strategy)?|default-index|find-links|with-editable|with-requirements
        |constraints?|overrides?|build-constraints?|env-file|directory|project|cache-dir|config-file|config-setting|exclude-newer|prerelease|resolution|link-mode|color
        |keyring-provider|allow-insecure-host|(?:refresh|reinstall|upgrade)-package|pip-args|extra|group|package))\z";
}

struct Runner {
    /// The program and its subcommand, in each of its spellings.
    commands: &'static [&'static str],
    registry: Registry,
    /// With one of these, the first plain word is a program inside that package.
    package_flags: &'static [&'static str],
    /// Each names a package besides the main one.
    extra_flags: &'static [&'static str],
    /// Whether the first plain word is otherwise a package.
    runs_package: bool,
}

const RUNNERS: [Runner; 4] = [
    Runner {
        commands: &["npx", "pnpx", "bunx", "npm exec", "npm x", "pnpm dlx", "yarn dlx", "bun x", "deno run"],
        registry: Registry::Npm,
        package_flags: &["-p", "--package"],
        extra_flags: &[],
        runs_package: true,
    },
    Runner {
        commands: &["uvx", "uv tool run", "pipx run"],
        registry: Registry::Pypi,
        package_flags: &["--from", "--spec"],
        extra_flags: &["--with", "-w"],
        runs_package: true,
    },
    Runner {
        commands: &["uv run"],
        registry: Registry::Pypi,
        package_flags: &[],
        extra_flags: &["--with", "-w"],
        runs_package: false,
    },
    Runner {
        commands: &["docker run", "docker container run", "podman run", "podman container run", "nerdctl run"],
        registry: Registry::Container,
        package_flags: &[],
        extra_flags: &[],
        runs_package: true,
    },
];

/// A runner may stand anywhere, as after `cmd /c`, `env` or `scopewell guard --`, or inside a shell's script.
pub(crate) fn specifiers_in(command: &[String]) -> Vec<(Registry, String)> {
    let mut words = Vec::new();
    for word in command {
        let script = shlex::split(word).filter(|inner| inner.len() > 1 && inner.iter().any(|word| is_runner(word)));
        words.extend(script.unwrap_or_else(|| vec![word.clone()]));
    }
    let mut found = Vec::new();
    let mut rest = words.as_slice();
    while let Some((program, arguments)) = rest.split_first() {
        for runner in &RUNNERS {
            let named = runner.specifiers(program, arguments).into_iter();
            found.extend(named.filter(|word| !LOCAL.is_match(word)).map(|word| (runner.registry, word.to_owned())));
        }
        rest = arguments;
    }
    found
}

fn is_runner(word: &str) -> bool {
    let program = program_name(word);
    RUNNERS.iter().flat_map(|runner| runner.commands).any(|command| command.split(' ').next() == Some(&program))
}

fn program_name(word: &str) -> String {
    let name = word.rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase();
    name.trim_end_matches(".exe").trim_end_matches(".cmd").to_owned()
}

impl Runner {
    /// The flags before the subcommand, and all the words after it, if this runner is what is called.
    fn after_subcommand<'a>(&self, program: &str, arguments: &'a [String]) -> Option<(&'a [String], &'a [String])> {
        let program = program_name(program);
        self.commands.iter().find_map(|command| {
            let mut expected = command.split(' ');
            if expected.next() != Some(&program) {
                return None;
            }
            let subcommand: Vec<_> = expected.collect();
            let mut start = 0;
            while !subcommand.is_empty() && arguments.get(start)?.starts_with('-') {
                start += if self.takes_value(arguments.get(start)?) { 2 } else { 1 };
            }
            let (flags, rest) = arguments.split_at_checked(start)?;
            let (given, rest) = rest.split_at_checked(subcommand.len())?;
            (given == subcommand).then_some((flags, rest))
        })
    }

    fn specifiers<'a>(&self, program: &str, arguments: &'a [String]) -> Vec<&'a str> {
        let (flags, rest) = self.after_subcommand(program, arguments).unwrap_or_default();
        let mut words = flags.iter().chain(rest).map(String::as_str);
        let mut found = Vec::new();
        let mut runs_package = self.runs_package;
        while let Some(word) = words.next() {
            if !word.starts_with('-') {
                found.extend(runs_package.then_some(word));
                break;
            }
            let (flag, value) = match word.split_once('=') {
                Some((flag, value)) => (flag, Some(value)),
                None if self.takes_value(word) => (word, words.next()),
                None => (word, None),
            };
            if self.registry == Registry::Npm && matches!(flag, "--no" | "--no-install") {
                return Vec::new();
            }
            if self.package_flags.contains(&flag) {
                runs_package = false;
                found.extend(value);
            } else if self.extra_flags.contains(&flag) {
                found.extend(value);
            }
        }
        found
    }

    fn takes_value(&self, flag: &str) -> bool {
        if flag == "--" || flag.contains('=') {
            return false;
        }
        let by_registry = match self.registry {
            Registry::Npm => NPM_FLAG_WITH_VALUE.is_match(flag),
            Registry::Pypi => PYTHON_FLAG_WITH_VALUE.is_match(flag),
            Registry::Container => !CONTAINER_SWITCH.is_match(flag),
        };
        by_registry || self.package_flags.contains(&flag) || self.extra_flags.contains(&flag)
    }
}
