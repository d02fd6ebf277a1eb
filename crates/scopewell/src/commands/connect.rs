use scopewell_egress::parse_web_url;
use scopewell_problem::Problem;
use scopewell_scope::Project;
use serde_json::json;
use url::Url;

use crate::context::GlobalFlags;
use crate::output::Output;

#[derive(clap::Args)]
pub(crate) struct Connect {
    /// The client to configure
    #[arg(ignore_case = true)]
    client: Client,
    /// The server [default: --server, else the configuration's address]
    #[arg(long, value_parser = parse_web_url)]
    url: Option<Url>,
    /// What the client calls the server
    #[arg(long, default_value = "docs")]
    name: Project,
    /// Sign in at the identity provider, with no key
    #[arg(long)]
    oauth: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Client {
    ClaudeCode,
    Cursor,
    Vscode,
    Codex,
    Chatgpt,
}

impl Connect {
    /// Standard output is the configuration alone, so it can be sent to its file. It never holds a key.
    pub(crate) fn run(self, flags: &GlobalFlags, output: Output) -> Result<(), Problem> {
        let settings = flags.read_config()?.server;
        let own = format!(
            "{}://{}",
            if settings.tls.is_some() { "https" } else { "http" },
            settings.listen.replace("0.0.0.0", "localhost").replace("[::]", "localhost")
        );
        let base =
            self.url.as_ref().or(flags.remote.as_ref()).or(settings.public_url.as_ref()).map_or(own, Url::to_string);
        let base = base.trim_end_matches('/');
        let base = base.strip_suffix("/research/mcp").or(base.strip_suffix("/mcp")).unwrap_or(base);
        let base = &flags.tenant.as_ref().map_or(base.to_owned(), |tenant| format!("{base}/t/{tenant}"));
        let (url, name) = (format!("{base}/mcp"), self.name.as_str());
        let in_json = |list: &str, variable: &str| {
            let headers =
                (!self.oauth).then(|| ("headers", json!({"Authorization": format!("Bearer ${{{variable}}}")})));
            let entry =
                serde_json::Value::from_iter([("type", json!("http")), ("url", json!(url))].into_iter().chain(headers));
            format!("{:#}", json!({list: {name: entry}}))
        };
        let (file, configuration, sign_in) = match self.client {
            Client::ClaudeCode => (
                ".mcp.json",
                in_json("mcpServers", "SCOPEWELL_KEY"),
                "In Claude Code, run /mcp and choose to authenticate.".to_owned(),
            ),
            Client::Cursor => (
                ".cursor/mcp.json",
                in_json("mcpServers", "env:SCOPEWELL_KEY"),
                "In Cursor's MCP settings, choose to connect.".to_owned(),
            ),
            Client::Vscode => (
                ".vscode/mcp.json",
                in_json("servers", "env:SCOPEWELL_KEY"),
                "Start the server in VS Code, and allow it to sign in.".to_owned(),
            ),
            Client::Codex => {
                let key = if self.oauth { "" } else { "\nbearer_token_env_var = \"SCOPEWELL_KEY\"" };
                (
                    "~/.codex/config.toml",
                    format!("[mcp_servers.{}]\nurl = {}{key}", name.replace('.', "-"), json!(url)),
                    format!("Run `codex mcp login {}`.", name.replace('.', "-")),
                )
            }
            Client::Chatgpt => return chatgpt(base, output),
        };
        let then = if self.oauth {
            sign_in
        } else {
            "Start the client with a key's secret in the variable SCOPEWELL_KEY.".to_owned()
        };
        let steps = [format!("Add this to {file}."), then];
        if !output.json {
            tracing::info!("{}", steps.join(" "));
        }
        output
            .result(&json!({"url": url, "file": file, "configuration": configuration, "steps": steps}), &configuration)
    }
}

fn chatgpt(base: &str, output: Output) -> Result<(), Problem> {
    let url = format!("{base}/research/mcp");
    let reach = (!base.starts_with("https://")).then(|| {
        "ChatGPT connects from the internet, so serve at a public https address, and name it with --url.".to_owned()
    });
    let steps = Vec::from_iter(reach.into_iter().chain([
        "ChatGPT sends no key. Add an [[issuer]] to the configuration, as docs/identity.md describes. Its `console` lets people open the pages that are cited.".to_owned(),
        format!("At that provider, allow the resource {url}, and either dynamic registration or a client with the redirect address that ChatGPT shows."),
        format!("In ChatGPT's settings, turn on developer mode and add a connector with OAuth and the URL {url}"),
        format!("That URL has the tools `search` and `fetch`, which the research modes need. {base}/mcp has the usual tools."),
    ]));
    let numbered: Vec<_> = (1..).zip(&steps).map(|(number, step)| format!("{number}. {step}")).collect();
    output.result(&json!({"url": url, "file": null, "configuration": null, "steps": steps}), numbered.join("\n"))
}
