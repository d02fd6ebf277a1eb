//! The real binary, driven as operators and clients drive it. One test program, since each takes long to link.
#![cfg(test)]
#![expect(clippy::disallowed_methods, reason = "the tests start their own programs, and use loopback alone")]

mod addresses;
mod admin;
mod agents;
mod answers;
mod audit;
mod backup;
mod bad_input;
mod cluster;
mod connect;
mod console;
mod corpora;
mod diff;
mod eval;
mod first_steps;
mod folder;
mod gaps;
mod guard;
mod harness;
mod hidden_pages;
mod large_sites;
mod links;
mod log_keeping;
mod meaning;
mod named_sources;
mod oauth;
mod official_clients;
mod operating;
mod postgres;
mod promises;
mod prompts;
mod protocol;
mod reading;
mod review;
mod revocation;
mod scope;
mod sign_in;
mod sites;
mod source_limits;
mod sources;
mod subscriptions;
mod syncing;
mod verify;
mod widening;
mod word;
