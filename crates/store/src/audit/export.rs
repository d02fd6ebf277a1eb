//! Events in the forms that other systems read.

use std::io::{self, Write};

use scopewell_scope::Tool;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::secret::digest;
use crate::{Effect, Event, Outcome};

#[rustfmt::skip]
const COLUMNS: [&str; 20] = [
    "time", "correlation", "session", "tenant", "user", "client", "credential", "method", "tool", "target", "project",
    "deployment", "outcome", "results", "policy", "micros", "detail", "count", "arguments", "effect",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ExportFormat {
    #[default]
    Jsonl,
    /// OCSF 1.3 API Activity, one event to a line.
    Ocsf,
    Csv,
}

impl ExportFormat {
    pub fn write(self, out: &mut dyn Write, mut events: impl Iterator<Item = Event>) -> io::Result<()> {
        match self {
            Self::Jsonl => events.try_for_each(|event| writeln!(out, "{}", serde_json::to_string(&event)?)),
            Self::Ocsf => events.try_for_each(|event| writeln!(out, "{}", ocsf(&event))),
            Self::Csv => {
                let mut table = csv::Writer::from_writer(out);
                table.write_record(COLUMNS)?;
                for event in events {
                    let fields = serde_json::to_value(event)?;
                    table.write_record(COLUMNS.map(|name| cell(fields.get(name).unwrap_or(&Value::Null))))?;
                }
                table.flush()
            }
        }
    }
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        // A spreadsheet would run it as a formula.
        Value::String(text)
            if text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
                || text.starts_with(['\t', '\r']) =>
        {
            format!("'{text}")
        }
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(cell).collect::<Vec<_>>().join(" "),
        other => other.to_string(),
    }
}

/// OCSF's number and name for what an event did.
fn activity_of(event: &Event) -> (u32, &'static str) {
    let is_about_pages = |tool: &str| tool.parse::<Tool>().is_ok() || matches!(tool, "search" | "fetch");
    let is_guarded = event.deployment.as_ref().is_some_and(|deployment| deployment.starts_with("sha256:"));
    match event.method.rsplit('/').next().unwrap_or_default() {
        "call" | "result" if event.effect == Some(Effect::Reads) => (2, "Read"),
        "call" | "result" if event.effect == Some(Effect::Writes) => (3, "Update"),
        "call" | "result" if event.effect == Some(Effect::Destroys) => (4, "Delete"),
        "call" if !is_guarded && event.tool.as_deref().is_some_and(is_about_pages) => (2, "Read"),
        "publish" | "create" | "add" | "subscribe" | "sign-in" => (1, "Create"),
        "read" | "get" | "list" | "complete" | "query" | "listen" | "verify" | "discover" | "parity" => (2, "Read"),
        "set" | "rotate" | "promote" | "rollback" | "transfer" | "enable" | "disable" | "sign-out" | "on" | "off" => {
            (3, "Update")
        }
        "revoke" | "disconnect" | "retire" | "erase" | "prune" | "unsubscribe" => (4, "Delete"),
        _ => (99, "Other"),
    }
}

fn ocsf(event: &Event) -> Value {
    let (activity_id, activity) = activity_of(event);
    // The events of one request share a correlation, and each export of an event must give it the same id.
    let uid = hex::encode(digest(json!(event).to_string()).split_at(16).0);
    let is_allowed = event.outcome == Outcome::Allowed;
    let resources: Vec<_> = event.results.iter().map(|uri| json!({"uid": uri})).collect();
    let mut record = json!({
        "category_uid": 6, "category_name": "Application Activity", "class_uid": 6003, "class_name": "API Activity",
        "activity_id": activity_id, "activity_name": activity, "type_uid": 600_300 + activity_id,
        "time": event.time.as_millisecond(), "duration": event.micros / 1000, "count": event.count,
        "severity_id": if is_allowed { 1 } else { 2 },
        "status_id": if is_allowed { 1 } else { 2 }, "status_code": event.outcome, "status_detail": event.detail,
        "metadata": {
            "version": "1.3.0", "uid": uid, "correlation_uid": event.correlation, "tenant_uid": event.tenant,
            "product": {"name": "Scopewell", "vendor_name": "Scopewell", "version": env!("CARGO_PKG_VERSION")},
        },
        "actor": {
            "user": {"name": event.user.as_deref().unwrap_or("anonymous"), "credential_uid": event.credential},
            "app_name": event.client, "session": event.session.as_ref().map(|uid| json!({"uid": uid})),
        },
        "api": {"operation": event.method, "request": {"uid": event.correlation}, "service": {"name": "scopewell"}},
        "src_endpoint": {"name": event.client.as_deref().unwrap_or("unknown")},
        "resources": resources,
        "unmapped": {
            "tool": event.tool, "target": event.target, "project": event.project, "deployment": event.deployment,
            "policy": event.policy, "arguments": (!event.arguments.is_empty()).then_some(&event.arguments),
        },
    });
    drop_nulls(&mut record);
    record
}

fn drop_nulls(value: &mut Value) {
    if let Value::Object(fields) = value {
        fields.retain(|_, field| !field.is_null());
        fields.values_mut().for_each(drop_nulls);
    }
}
