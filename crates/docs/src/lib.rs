//! The documentation backend: four tools, and the same pages as resources, in prompts and in subscriptions.

mod addressed_page;
mod arguments;
mod backend;
mod completion;
mod cursor;
mod editions;
mod envelope;
mod evaluation;
mod finding;
mod gaps;
mod get_page;
mod links;
mod listing;
mod local;
mod navigation;
mod output;
mod passages;
mod pdf_pages;
mod person_search;
mod prompts;
mod reading;
mod research;
mod resources;
mod search_pages;
mod section_uri;
mod stored_shards;
mod tools;
mod watching;

pub use evaluation::{
    Comparison, Decline, Difference, EarlierRun, Evaluation, Examiner, Miss, NotCompared, QuestionResult, Score,
    Searched,
};
pub use finding::NO_MATCH;
pub use links::Links;
pub use local::LocalClient;
pub use navigation::Branch;
pub use output::ToolOutput;
pub use person_search::{Findings, FoundPage, MAX_HITS, MAX_QUERY_CHARS};
pub use reading::{Docs, Reading};
pub use resources::read_image;
pub use scopewell_search::Span;
pub use search_pages::{SearchHit, SearchResults};
pub use tools::search;
