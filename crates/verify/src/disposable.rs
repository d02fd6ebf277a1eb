//! A Scopewell that exists for one run. It is set up through the real command line, and probed like any other server.

mod pages;

use std::error::Error;
use std::process::Stdio;

use jiff::Timestamp;
use serde_json::Value;
use tokio::io::AsyncReadExt;
use tokio::process::Child;

use crate::command::{CommandLine, Workplace};
use crate::route::Values;
use crate::run::Run;
use crate::{Evidence, Plan};

const PLAN: &str = include_str!("../plans/disposable.toml");
const LOCK: &str = include_str!("../../../scopewell.lock.json");
const SETUP: [&str; 7] = [
    "scopewell publish earlier --project handbook --visibility mixed --tenant {NORTH}",
    "scopewell publish handbook --project handbook --visibility mixed --tenant {NORTH}",
    "scopewell version retire v0 --project handbook --tenant {NORTH}",
    "scopewell publish news --project news --tenant {NORTH}",
    "scopewell publish orders --project orders --tenant {NORTH}",
    "scopewell publish next-door --project handbook --tenant {SOUTH}",
    "scopewell publish preview --project preview --draft --json --tenant {NORTH}",
];

/// `database` is the URL of an empty one. Without it, the server has its own SQLite file.
pub async fn verify_disposable(database: Option<String>) -> Result<Evidence, Box<dyn Error>> {
    let (folder, started) = (tempfile::tempdir()?, Timestamp::now());
    for (file, text) in pages::all().into_iter().chain([("scopewell.lock.json", LOCK.to_owned())]) {
        let path = folder.path().join(file);
        path.parent().map(std::fs::create_dir_all).transpose()?;
        std::fs::write(path, text)?;
    }
    let data = folder.path().join("data");
    let database = database.unwrap_or_else(|| format!("sqlite:{}", data.join("scopewell.db").display()));
    let workplace = Workplace {
        folder: folder.path().to_owned(),
        environment: vec![("SCOPEWELL_DATA", data.into()), ("SCOPEWELL_DATABASE_URL", database.into())],
    };
    let mut values = Values::from(
        [("NORTH", "north"), ("SOUTH", "south")].map(|(name, tenant)| (name.to_owned(), tenant.to_owned())),
    );
    let mut printed = String::new();
    for line in SETUP {
        printed = workplace.run(&CommandLine::of(line), &values).await?;
    }
    let draft = serde_json::from_str::<Value>(&printed)?
        .pointer("/versions/0/deployment")
        .and_then(Value::as_str)
        .ok_or("no draft was made")?
        .to_owned();
    let ((_server, origin), (_limited_server, limited)) =
        (serve(&workplace, "off", &values).await?, serve(&workplace, "10", &values).await?);
    values.extend(
        [("DRAFT", draft), ("ORIGIN", origin), ("LIMITED", limited)].map(|(name, value)| (name.to_owned(), value)),
    );
    let text = values.iter().fold(PLAN.to_owned(), |text, (name, value)| text.replace(&format!("${name}"), value));
    let plan: Plan = toml::from_str(&text)?;
    let mut run = Run::new(&plan, &workplace)?;
    run.probe().await;
    run.try_rebinding().await?;
    run.account_for_the_rest();
    Ok(run.finish(&text, started)?)
}

/// A server on a free loopback port, and its origin. It ends when it is dropped.
async fn serve(workplace: &Workplace, rate_limit: &str, values: &Values) -> Result<(Child, String), Box<dyn Error>> {
    let line = CommandLine::of(&format!(
        "scopewell serve --json --sign-in --listen 127.0.0.1:0 --rate-limit {rate_limit} --tenant {{NORTH}}"
    ));
    let mut server = workplace.prepare(&line, values).stdout(Stdio::piped()).spawn()?;
    let (output, mut printed) = (server.stdout.as_mut().ok_or("the server has no output")?, Vec::new());
    while output.read_buf(&mut printed).await? > 0 {
        if let Ok(announcement) = serde_json::from_slice::<Value>(&printed) {
            return Ok((
                server,
                format!(
                    "http://{}",
                    announcement.get("listen").and_then(Value::as_str).ok_or("the server did not start")?
                ),
            ));
        }
    }
    Err("the server did not start".into())
}
