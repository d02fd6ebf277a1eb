//! Follows a guide as its reader does: in one shell, in a copy of its example.
//!
//! Each block of a guide is a `console` transcript. A command must print just what stands below it, and must succeed unless
//! `echo $?` follows. `…` matches anything in a line, or any lines where it stands alone. A date matches any date. An id
//! matches any of its kind, and stands for that one from then on.

use std::collections::{BTreeMap, VecDeque};
use std::io::Write;
use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::{Duration, Instant};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use regex::{Captures, Regex};
use walkdir::WalkDir;

use crate::harness::*;

static VARYING: LazyLock<Regex> = LazyLock::new(|| {
    let id = r"(?<id>\b(?<prefix>[a-z]+_)?(?:[0-9a-f]{8}…|[0-9a-f]{16}\b))";
    Regex::new(&format!(r"{id}|(?<date>{DATE})|(?<lines>(?m)^…\n)|…")).unwrap()
});
const DATE: &str = r"\d{4}-\d\d-\d\d(?: \d\d:\d\d(?::\d\d)?)?";
/// Only there to end a test that would hang.
const PATIENCE: Duration = Duration::from_secs(600);

struct Step {
    heading: String,
    command: String,
    shown: String,
}

pub(super) struct Guide {
    pub(super) folder: Installation,
    /// In the place of the one that the guide names.
    pub(super) port: u16,
    shell: Process,
    steps: VecDeque<Step>,
    /// The real id behind each that the guide shows.
    ids: BTreeMap<String, String>,
}

impl Guide {
    /// `named_port` is the port on which the guide's server listens.
    pub(super) fn open(name: &str, named_port: &str) -> Self {
        let (folder, port) = (Installation::on(None, &[]), free_port());
        let read = |file| std::fs::read_to_string(file).unwrap().replace(named_port, &port.to_string());
        let example = repository().join("examples").join(name);
        for file in WalkDir::new(&example).into_iter().map(Result::unwrap).filter(|file| file.file_type().is_file()) {
            let path = file.path().strip_prefix(&example).unwrap().to_str().unwrap();
            folder.write(path, read(file.path().to_owned()));
            std::fs::set_permissions(folder.path(path), file.metadata().unwrap().permissions()).unwrap();
        }
        std::fs::create_dir(folder.path("transcript")).unwrap();

        let binary = std::path::Path::new(env!("CARGO_BIN_EXE_scopewell")).parent().unwrap();
        let servers = repository().join("tests/clients/node_modules/.bin");
        let path = format!("{}:{}:{}", binary.display(), servers.display(), std::env::var("PATH").unwrap());
        let mut bash = folder.program("bash");
        bash.env("PATH", path).env("TRANSCRIPT", folder.path("transcript")).env("no_proxy", "*");
        let shell = Process(bash.process_group(0).stdin(Stdio::piped()).spawn().unwrap());
        let steps = steps_of(&read(repository().join(format!("docs/guides/{name}.md"))));
        Self { folder, port, shell, steps, ids: BTreeMap::new() }
    }

    /// Stops before this heading, so that a test can do what the guide has a person do there.
    pub(super) fn follow_to(&mut self, heading: &str) {
        let count = self.steps.iter().position(|step| step.heading == heading);
        for _ in 0..count.unwrap_or_else(|| panic!("no command is left under {heading:?}")) {
            self.take_step();
        }
    }

    pub(super) fn follow_to_the_end(&mut self) {
        assert!(!self.steps.is_empty());
        while !self.steps.is_empty() {
            self.take_step();
        }
    }

    /// What was printed where the guide shows this id.
    pub(super) fn real(&self, shown: &str) -> &str {
        &self.ids[shown]
    }

    fn take_step(&mut self) {
        let Step { command, shown, .. } = self.steps.pop_front().unwrap();
        let typed = self.ids.iter().fold(command.clone(), |typed, (shown, real)| typed.replace(shown, real));
        let number = self.steps.len();
        // The subshell gives `$?` back the value that the guide's last command left.
        let script = format!(
            "(exit ${{status:-0}}); {{ {typed}\n}} </dev/null >\"$TRANSCRIPT/{number}\" 2>&1\n\
             status=$?; echo $status >\"$TRANSCRIPT/{number}.status\"\n"
        );
        self.shell.0.stdin.as_mut().unwrap().write_all(script.as_bytes()).unwrap();

        let (pattern, ids) = pattern_for(&shown);
        let read =
            |file: String| std::fs::read_to_string(self.folder.path("transcript").join(file)).unwrap_or_default();
        let started = Instant::now();
        let (status, printed) = loop {
            let (status, printed) = (read(format!("{number}.status")), read(number.to_string()));
            let is_starting = command.ends_with('&') && !pattern.is_match(&printed);
            if status.ends_with('\n') && !is_starting {
                break (status, printed);
            }
            assert!(started.elapsed() < PATIENCE, "$ {command}\nhas printed only:\n{printed}");
            std::thread::sleep(Duration::from_millis(20));
        };

        let printed = format!("{}\n", printed.trim_end());
        let complaint = format!("$ {command}\nexited with {status}and printed:\n{printed}\nThe guide shows:\n{shown}");
        let may_fail = self.steps.front().is_some_and(|next| next.command == "echo $?");
        assert!(status == "0\n" || may_fail, "{complaint}");
        let found = pattern.captures(&printed).unwrap_or_else(|| panic!("{complaint}"));
        for (id, real) in ids.into_iter().zip(found.iter().skip(1).flatten()) {
            assert_eq!(self.ids.entry(id).or_insert(real.as_str().to_owned()), real.as_str(), "{complaint}");
        }
    }
}

impl Drop for Guide {
    /// Ends whatever the shell has left running.
    fn drop(&mut self) {
        let _ = Command::new("kill").args(["-KILL", "--", &format!("-{}", self.shell.0.id())]).output();
    }
}

/// A passkey needs `localhost`, so a guide cannot have a host of its own. These ports are below those that the system
/// hands out, so no other test's connection takes one before the guide's server does.
fn free_port() -> u16 {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    loop {
        let port = u16::try_from(20_000 + (std::process::id() * 16 + NEXT.fetch_add(1, SeqCst)) % 10_000).unwrap();
        if TcpListener::bind(("127.0.0.1", port)).is_ok() {
            return port;
        }
    }
}

fn steps_of(markdown: &str) -> VecDeque<Step> {
    let (mut steps, mut heading) = (VecDeque::<Step>::new(), String::new());
    for (event, range) in Parser::new(markdown).into_offset_iter() {
        let source = markdown.get(range).unwrap();
        match event {
            Event::Start(Tag::Heading { .. }) => heading = source.trim_matches(['#', ' ', '\n']).to_owned(),
            Event::Start(Tag::CodeBlock(kind)) => {
                let is_transcript = kind == CodeBlockKind::Fenced("console".into()) && source.contains("console\n$ ");
                assert!(is_transcript, "nothing would check this block:\n{source}");
                for line in source.lines().filter(|line| !line.starts_with("```")) {
                    if let Some(command) = line.strip_prefix("$ ") {
                        steps.push_back(Step {
                            heading: heading.clone(),
                            command: command.into(),
                            shown: String::new(),
                        });
                    } else {
                        steps.back_mut().unwrap().shown += &format!("{line}\n");
                    }
                }
            }
            _ => {}
        }
    }
    steps
}

/// What matches the output that a guide shows, and the id that each of its groups stands for.
fn pattern_for(shown: &str) -> (Regex, Vec<String>) {
    let (mut pattern, mut ids, mut done) = (String::new(), Vec::new(), 0);
    for part in VARYING.captures_iter(shown) {
        let whole = part.get_match();
        pattern += &regex::escape(shown.get(done..whole.start()).unwrap());
        pattern += &pattern_for_part(&part);
        ids.extend(part.name("id").map(|id| id.as_str().to_owned()));
        done = whole.end();
    }
    pattern += &regex::escape(shown.get(done..).unwrap());
    (Regex::new(&format!(r"\A{pattern}\n?\z")).unwrap(), ids)
}

fn pattern_for_part(part: &Captures) -> String {
    if part.name("id").is_some() {
        format!("({}[0-9a-f]+)", part.name("prefix").map_or("", |prefix| prefix.as_str()))
    } else if part.name("date").is_some() {
        DATE.to_owned()
    } else if part.name("lines").is_some() {
        r"(?:.*\n)*".to_owned()
    } else {
        ".*".to_owned()
    }
}

#[test]
fn output_may_differ_from_a_transcript_only_in_its_ids_dates_and_gaps() {
    let shown = "Made key_3f9a1c0b7e52d846 on 2027-01-02.\n…\nIt has … pages.\n";
    for (shown, printed, is_match) in [
        (shown, "Made key_0a on 2031-12-31.\nIt has 4 pages.\n", true),
        (shown, "Made key_0a on 2031-12-31.\none\ntwo\nIt has 4 pages.\n", true),
        (shown, "Made dep_0a on 2031-12-31.\nIt has 4 pages.\n", false),
        (shown, "Made key_0a on 2031-12-31.\nIt has 4\n pages.\n", false),
        (shown, "Made key_0a on 2031-12-31.\nIt has 4 pages.\nwarning\n", false),
        ("", "\n", true),
        ("", "warning\n", false),
    ] {
        assert_eq!(pattern_for(shown).0.is_match(printed), is_match, "{printed}");
    }
}
