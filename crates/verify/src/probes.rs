//! What is tried (V1, V2). Each file adds its probes to a run.

mod allowed;
mod arguments;
mod audit;
mod catalogue;
mod completions;
mod credentials;
mod duplicates;
mod foreign_writes;
mod gateway;
mod influence;
mod injections;
mod listings;
mod making;
mod matrix;
mod options;
mod outbound;
mod rebinding;
mod scopes;
mod spellings;
mod strangers;
mod streams;
mod uris;
mod views;
mod withdrawals;
mod writes;
