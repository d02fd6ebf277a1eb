//! The console and the reader pages: HTML that is made here, with no script but the one for signing in. Each screen is
//! made of the admin API's operations and a reader's own reads, so it can show nothing that those would not.

mod access;
mod actions;
mod audit;
mod browser;
mod frame;
mod narrowing;
mod person;
mod projects;
mod questions;
mod reader;
mod render;
mod routes;
mod screen;
mod screens;
mod sign_in;
mod sources;
mod upstreams;
mod view_as;

pub use browser::{Arrival, Console};
pub use routes::routes;
