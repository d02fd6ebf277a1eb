//! The real binary, driven as operators and clients drive it. One test program, since each takes long to link.
#![cfg(test)]

mod audit;
mod bad_input;
mod corpora;
mod folder;
mod harness;
mod official_clients;
mod promises;
mod protocol;
mod reading;
mod scope;
mod sources;
