//! The documentation server: four tools, and the same pages as resources.

mod arguments;
mod completion;
mod cursor;
mod envelope;
mod get_page;
mod listing;
mod reading;
mod resources;
mod search_pages;
mod tools;

pub(crate) use completion::complete;
pub(crate) use reading::Reading;
pub(crate) use resources::{list_resources, list_templates, read_resource};
pub(crate) use tools::{call_tool, list_tools};
