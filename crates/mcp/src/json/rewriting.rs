//! Writing JSON anew in a form that every parser reads alike.

use super::{Json, JsonText, take_token};

/// As deep as `serde_json` parses.
const MAX_DEPTH: usize = 128;

impl Json<'_> {
    /// The same value on one line, with each string and name as `replace` has it and in one spelling, and with only
    /// the last of an object's members that then share a name. Numbers stay as they are written.
    ///
    /// `None` if it nests too deeply.
    pub fn rewritten(self, replace: impl Fn(&str) -> Option<String>) -> Option<JsonText> {
        let mut written = Vec::with_capacity(self.0.len());
        // Where each member of the open objects begins. Small numbers, since an object may be all tiny members.
        let mut members = Vec::<u32>::new();
        // For each open array nothing, and for each open object how many of `members` are other objects'.
        let mut open = Vec::<Option<usize>>::new();
        let mut rest = self.0;
        while let Some(token) = take_token(&mut rest) {
            match token {
                "{" | "[" if open.len() == MAX_DEPTH => return None,
                "{" => open.push(Some(members.len())),
                "[" => open.push(None),
                "}" | "]" => {
                    if let Some(outer) = open.pop()? {
                        drop_repeats(&mut written, members.get_mut(outer..)?)?;
                        members.truncate(outer);
                    }
                }
                _ if token.starts_with('"') => {
                    if matches!((open.last(), written.last()), (Some(Some(_)), Some(b'{' | b','))) {
                        members.push(written.len().try_into().ok()?);
                    }
                    let text = Json(token).as_text()?;
                    serde_json::to_writer(&mut written, replace(&text).as_deref().unwrap_or(&text)).ok()?;
                    continue;
                }
                _ => {}
            }
            written.extend_from_slice(token.as_bytes());
        }
        String::from_utf8(written).ok().map(JsonText)
    }
}

/// `written` ends in an object that lacks its closing brace, and whose members begin at `starts`.
fn drop_repeats(written: &mut Vec<u8>, starts: &mut [u32]) -> Option<()> {
    let name = |start: &u32| name_at(written, *start as usize);
    starts.sort_unstable_by(|a, b| name(a).cmp(name(b)).then(a.cmp(b)));
    let namesakes = starts.chunk_by(|a, b| name(a) == name(b));
    if namesakes.clone().count() == starts.len() {
        return Some(());
    }
    let mut kept: Vec<u32> = namesakes.filter_map(|same| same.last().copied()).collect();
    kept.sort_unstable();
    starts.sort_unstable();

    // Each member is moved with the comma after it. The last has none, and is always kept.
    let mut length = *starts.first()? as usize;
    for start in kept {
        let next = starts.get(starts.partition_point(|other| *other <= start));
        let member = start as usize..next.map_or(written.len(), |next| *next as usize);
        written.copy_within(member.clone(), length);
        length += member.len();
    }
    written.truncate(length);
    Some(())
}

/// What stands between the quote at `start` and the one that closes it.
fn name_at(written: &[u8], start: usize) -> &[u8] {
    let rest = written.get(start + 1..).unwrap_or_default();
    let mut length = 0;
    while let Some(byte) = rest.get(length).filter(|byte| **byte != b'"') {
        length += if *byte == b'\\' { 2 } else { 1 };
    }
    rest.get(..length).unwrap_or(rest)
}
