//! Opens a PDF that is whole and not encrypted.

use hayro_syntax::object::{Dict, ObjectIdentifier};
use hayro_syntax::{LoadPdfError, Pdf};
use memchr::memmem;

pub(super) const DAMAGED: &str = "it is damaged; save it again";
const ENCRYPTED: &str = "it is encrypted; save a copy that has no password and no restrictions";

pub(super) fn open(bytes: Vec<u8>) -> Result<Pdf, String> {
    if memmem::find(bytes.get(..1024).unwrap_or(&bytes), b"%PDF-").is_none() {
        return Err("it is damaged, or is not a PDF".to_owned());
    }
    // What is left of such a file may be an earlier revision, from before a redaction.
    let tail = memmem::rfind(&bytes, b"%%EOF").and_then(|end| bytes.get(end..));
    if tail.is_none_or(|tail| memmem::find(tail, b" obj").is_some()) {
        return Err("it is damaged: its end is missing".to_owned());
    }
    match Pdf::new(bytes) {
        Ok(pdf) if is_encrypted(&pdf) => Err(ENCRYPTED.to_owned()),
        Ok(pdf) => Ok(pdf),
        Err(LoadPdfError::Decryption(_)) => Err(ENCRYPTED.to_owned()),
        Err(LoadPdfError::Invalid) => Err(DAMAGED.to_owned()),
    }
}

/// The parser opens a file that has only an owner's password, and does not say so. A trailer is never compressed.
fn is_encrypted(pdf: &Pdf) -> bool {
    const KEY: &[u8] = b"/Encrypt";
    let bytes = pdf.data().as_ref();
    memmem::find_iter(bytes, KEY).any(|start| {
        let value = bytes.get(start + KEY.len()..).unwrap_or_default();
        let value = String::from_utf8_lossy(value.get(..40).unwrap_or(value));
        let mut words = value.split_ascii_whitespace();
        let mut handler = || {
            let id = ObjectIdentifier::new(words.next()?.parse().ok()?, words.next()?.parse().ok()?);
            pdf.xref().get::<Dict<'_>>(id)
        };
        value.trim_start().starts_with("<<") || handler().is_some_and(|handler| handler.contains_key("O"))
    })
}
