//! Finding the id of a message that is too long to keep. Some clients write it last, and wait for a reply that has it.

use serde_json::Value;

const MAX_OUTLINE_BYTES: usize = 4 << 10;

/// A message's outermost object, with a 0 in place of each object or array in it.
#[derive(Default)]
pub(crate) struct Outline {
    kept: Vec<u8>,
    depth: usize,
    is_in_string: bool,
    is_escaped: bool,
}

impl Outline {
    /// Takes the message's next bytes.
    pub(crate) fn read(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            let was_outermost = self.depth <= 1;
            match byte {
                _ if self.is_escaped => self.is_escaped = false,
                b'\\' if self.is_in_string => self.is_escaped = true,
                b'"' => self.is_in_string = !self.is_in_string,
                b'{' | b'[' if !self.is_in_string => self.depth += 1,
                b'}' | b']' if !self.is_in_string => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
            if was_outermost && self.kept.len() < MAX_OUTLINE_BYTES {
                self.kept.push(if self.depth <= 1 { byte } else { b'0' });
            }
        }
    }

    /// `refusal` with the id of this request, if it is one.
    pub(crate) fn address(&self, refusal: String) -> String {
        let addressed = || {
            let outline: Value = serde_json::from_slice(&self.kept).ok()?;
            let id =
                outline.get("id").filter(|id| outline.get("method").is_some() && (id.is_string() || id.is_number()))?;
            let mut refusal: Value = serde_json::from_str(&refusal).ok()?;
            refusal.as_object_mut()?.insert("id".to_owned(), id.clone());
            Some(refusal.to_string())
        };
        addressed().unwrap_or(refusal)
    }
}
