//! The real gateway, in front of an empty Scopewell whose tool takes more than its pin says.

use std::path::Path;
use std::time::Duration;

use scopewell_catalogue::Catalogue;
use scopewell_client::{ClientError, Connection, HeaderMap, Program, Target};
use scopewell_mcp::Section;
use serde_json::{Value, json};

use crate::run::Run;

const TOOL: &str = "search_pages";
const CALL_TIME: Duration = Duration::from_secs(60);

impl Run<'_> {
    /// Whether the tool is refused under a narrower pin. It is an error if it fails under its true one.
    pub(crate) async fn guard_widened(&self) -> Result<bool, String> {
        let folder = tempfile::tempdir().map_err(|error| error.to_string())?;
        let server = connect(folder.path(), &[]).await.map_err(|error| error.to_string())?;
        let live = Catalogue::capture(&server, Default::default(), &HeaderMap::new())
            .await
            .map_err(|error| error.to_string())?;
        let mut narrower = live.items(Section::Tools).to_vec();
        let limits = narrower.iter_mut().filter(|tool| Section::Tools.name_of(tool) == TOOL);
        limits
            .filter_map(|tool| tool.pointer_mut("/inputSchema/properties/limit/maximum"))
            .for_each(|most| *most = 2.into());

        let mut answers = Vec::new();
        for pinned in [live.clone(), live.with(Section::Tools, narrower)] {
            std::fs::write(folder.path().join("pin.json"), pinned.to_lock()).map_err(|error| error.to_string())?;
            answers.push(call_guarded(folder.path()).await.map_err(|error| error.to_string())?);
        }
        self.wire.event(json!({"event": "guard under a true pin and a narrower one", "answers": answers}));
        match answers.as_slice() {
            [allowed, widened] if allowed.get("result").is_some() => Ok(widened.get("error").is_some()),
            _ => Err("the gateway refused a tool that is as it was pinned".to_owned()),
        }
    }
}

/// `front` is the words of a command that the server's own follow.
async fn connect(folder: &Path, front: &[&str]) -> Result<Connection, ClientError> {
    let program = std::env::current_exe().map_err(|error| ClientError::Protocol(error.to_string()))?;
    let words = front.iter().chain(&["scopewell", "--data", "server", "serve", "--stdio"]);
    let command = words.map(|word| if *word == "scopewell" { program.clone().into() } else { word.into() }).collect();
    let program = Program { command, environment: Some(Vec::new()), folder: Some(folder.to_owned()), is_quiet: true };
    Connection::open(&Target::Command(program, 1 << 20), json!({}), &HeaderMap::new()).await
}

async fn call_guarded(folder: &Path) -> Result<Value, ClientError> {
    let gateway = connect(folder, &["scopewell", "--data", "gateway", "guard", "--lock", "pin.json", "--"]).await?;
    let (call, headers) = (json!({"name": TOOL, "arguments": {"query": "anything"}}), HeaderMap::new());
    let answer = gateway.request("tools/call", call, &headers, CALL_TIME).await;
    gateway.close(&headers).await;
    answer.map(|answer| answer.message)
}
