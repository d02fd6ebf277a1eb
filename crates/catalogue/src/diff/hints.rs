//! Changes to what a tool claims. A claim to do less widens too, since the guard and clients relax on its word.

use serde_json::Value;

use super::{ChangeKind, Changes, differing};
use crate::schema::{arguments_of, url_fields};

struct Hint {
    name: &'static str,
    /// Its value when it is absent, which is the one that claims nothing.
    default: bool,
    /// What it means to make the claim.
    claimed: (ChangeKind, &'static str),
    /// What it means to take the claim back.
    withdrawn: (ChangeKind, &'static str),
}

const NO_LONGER_READ_ONLY: (ChangeKind, &str) = (ChangeKind::BecameWritable, "it was read-only, and may now write");

const HINTS: [Hint; 4] = [
    Hint {
        name: "readOnlyHint",
        default: false,
        claimed: (
            ChangeKind::ConfirmationEnded,
            "it now claims only to read, so the guard and clients may run it without asking",
        ),
        withdrawn: NO_LONGER_READ_ONLY,
    },
    Hint {
        name: "destructiveHint",
        default: true,
        claimed: (ChangeKind::HintRelaxed, "it now claims to destroy nothing, so a client may run it without asking"),
        withdrawn: (ChangeKind::Other, "it may now destroy what is there"),
    },
    Hint {
        name: "idempotentHint",
        default: false,
        claimed: (ChangeKind::HintRelaxed, "it now claims to be safe to repeat, so a client may retry it"),
        withdrawn: (ChangeKind::Other, "repeating it may now have more effect"),
    },
    Hint {
        name: "openWorldHint",
        default: true,
        claimed: (
            ChangeKind::HintRelaxed,
            "it now claims to stay inside the server, so a client may ask less and trust its results",
        ),
        withdrawn: (ChangeKind::Other, "it may now reach outside the server"),
    },
];

impl Changes {
    pub(super) fn annotations(&mut self, old: Option<&Value>, new: Option<&Value>) {
        for (key, old, new) in differing(old, new) {
            let path = format!("annotations.{key}");
            let are_boolean = [old, new].iter().flatten().all(|hint| hint.is_boolean());
            let (kind, explanation) = match HINTS.iter().find(|hint| hint.name == key) {
                Some(hint) if are_boolean => hint.change(old, new),
                _ if key == "readOnlyHint" && old == Some(&Value::Bool(true)) => NO_LONGER_READ_ONLY,
                _ if key == "title" => (ChangeKind::TextChanged, "the text that a model reads has changed"),
                _ => {
                    self.unknown(&path, old, new);
                    continue;
                }
            };
            self.push(kind, &path, explanation, old, new);
        }
    }

    /// The guard knows a URL by its field's name, format or description, so new wording can end that check.
    pub(super) fn unmarked_urls(&mut self, old: &Value, new: &Value) {
        let mut unmarked = url_fields(old);
        if unmarked.is_empty() {
            return;
        }
        let fields = arguments_of(new);
        for path in url_fields(new) {
            unmarked.retain(|other| *other != path);
        }
        unmarked.dedup();
        for path in unmarked {
            let mut same = fields.iter().filter(|field| field.path == path);
            if same.any(|field| field.keywords.is("string") && !field.keywords.has(&["enum", "const"])) {
                let explanation = "it no longer says that it takes a URL, so the guard does not check it as one";
                self.push(ChangeKind::HintRelaxed, &format!("inputSchema.{path}"), explanation, None, None);
            }
        }
    }
}

impl Hint {
    fn change(&self, old: Option<&Value>, new: Option<&Value>) -> (ChangeKind, &'static str) {
        let [before, after] = [old, new].map(|hint| hint.and_then(Value::as_bool).unwrap_or(self.default));
        if before == after {
            (ChangeKind::TextChanged, "a hint is spelt out or left out, and means the same")
        } else if after == self.default {
            self.withdrawn
        } else {
            self.claimed
        }
    }
}
