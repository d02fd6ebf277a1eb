//! Servers as they really speak.

mod catalogues;
mod eras;
mod http;
mod sdk;
mod values;

use super::*;

/// Pins `target`, and guards it.
fn guarding(installation: Installation, target: &str, policy: &str) -> Guarded {
    installation.write("policy.toml", policy);
    installation.run(&format!("pin --lock a.lock.json --offer elicitation {target}"));
    let server = installation.listening("guard", &format!("--lock a.lock.json --policy policy.toml {target}"));
    Guarded { server, upstream: None, target: target.to_owned(), installation }
}

/// The server that writes whatever bytes it is told to.
fn verbatim(argument: &str) -> String {
    format!("-- python3 -B {} {argument}", fixture_file("verbatim_server.py"))
}

/// An installation in which that server gives these outcomes.
fn answering(outcomes: &Value) -> Installation {
    Installation::with(&[("answers.json", &outcomes.to_string())])
}
