//! The names that clients give to arguments.

const MAX_ECHOED_CHARS: usize = 32;
const SCOPE_WORDS: [&str; 7] =
    ["tenant", "deployment", "audience", "organization", "organisation", "group", "visibility"];

/// Whether an argument that a tool does not take is trying to choose what only the credential may.
pub fn names_scope(name: &str) -> bool {
    let name = name.to_lowercase();
    SCOPE_WORDS.iter().any(|word| name.contains(word))
}

/// A client's name for an argument, made too short and plain to say anything in the server's voice.
pub fn plain_name(name: &str) -> String {
    let plain = |next: char| if next.is_ascii_alphanumeric() || matches!(next, '_' | '-') { next } else { '?' };
    name.chars().take(MAX_ECHOED_CHARS).map(plain).collect()
}
