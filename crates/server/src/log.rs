//! What a process tells its operator, on standard error. Requests are in the audit log, and never here.

use std::fmt::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;
use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::registry::LookupSpan;

/// Logging begins before the configuration has been read.
static IS_JSON: AtomicBool = AtomicBool::new(false);

/// How each line is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LogFormat {
    #[default]
    Text,
    Json,
}

struct Line;

impl LogFormat {
    /// For the rest of this process's life.
    pub fn adopt(self) {
        IS_JSON.store(self == Self::Json, Ordering::Relaxed);
    }
}

/// Libraries' own events are left out, since they may quote a request. A closed standard error stops nothing.
pub fn start_logging() {
    let lines = tracing_subscriber::fmt().log_internal_errors(false).event_format(Line).with_writer(std::io::stderr);
    let _ = tracing::subscriber::set_global_default(
        lines.finish().with(Targets::new().with_target("scopewell", Level::INFO)),
    );
}

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static> FormatEvent<S, N> for Line {
    fn format_event(&self, _: &FmtContext<'_, S, N>, mut writer: Writer<'_>, event: &Event<'_>) -> fmt::Result {
        let mut message = String::new();
        event.record(&mut |_: &Field, value: &dyn fmt::Debug| _ = write!(message, "{value:?}"));
        // Text from a page, a file's name or a server could otherwise drive the terminal.
        let message = message.replace(|next: char| next.is_control() && next != '\n', "\u{FFFD}");
        let level = match *event.metadata().level() {
            Level::ERROR => "error",
            Level::WARN => "warning",
            _ => "info",
        };
        if IS_JSON.load(Ordering::Relaxed) {
            writeln!(writer, "{}", json!({"time": jiff::Timestamp::now(), "level": level, "message": message}))
        } else if level == "info" {
            writeln!(writer, "{message}")
        } else {
            writeln!(writer, "{level}: {message}")
        }
    }
}
