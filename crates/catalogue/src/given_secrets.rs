//! The secrets among what a server is started or reached with.

use crate::secrets::Redactor;
use crate::source::Address;

/// The parts of a variable's or a header's value that its name or its shape show to be secrets.
pub fn secrets_in_setting(name: &str, value: &str) -> Vec<String> {
    let mut redactor = Redactor::default();
    redactor.named(name, value);
    redactor.distinctive_secrets().into_iter().map(str::to_owned).collect()
}

/// The same for a command or a URL.
pub fn secrets_in_address(address: &Address) -> Vec<String> {
    let mut redactor = Redactor::default();
    address.redacted(&mut redactor);
    redactor.distinctive_secrets().into_iter().map(str::to_owned).collect()
}
