//! What is tried (V1, V2). Each file adds its probes to a run.

mod arguments;
mod audit;
mod catalogue;
mod credentials;
mod gateway;
mod injections;
mod listings;
mod matrix;
mod outbound;
mod rebinding;
mod streams;
mod uris;
mod withdrawals;
