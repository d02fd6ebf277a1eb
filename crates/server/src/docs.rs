//! The documentation server: four tools, and the same pages as resources, in prompts and in subscriptions.

mod arguments;
mod completion;
mod cursor;
mod envelope;
mod get_page;
mod listing;
mod prompts;
mod reading;
mod research;
mod resources;
mod search_pages;
mod subscriptions;
mod tools;

pub(crate) use completion::complete;
pub(crate) use prompts::{get_prompt, is_prompt, list_prompts};
pub(crate) use reading::Reading;
pub(crate) use research::{RESEARCH_TOOLS, call_research_tool, list_research_tools, split_id};
pub(crate) use resources::{list_resources, list_templates, read_image, read_resource};
pub(crate) use subscriptions::{Change, Interests, changes, listen, listen_to_session, subscribe, unsubscribe};
pub(crate) use tools::{call_tool, list_tools, search};
