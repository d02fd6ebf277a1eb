use serde_json::{Value, json};
use ureq::Agent;
use ureq::http::{HeaderMap, Request, Response};

pub(crate) const MODERN: &str = "2026-07-28";
pub(crate) const LEGACY: &str = "2025-11-25";
pub(crate) const REVISIONS: [&str; 4] = [MODERN, LEGACY, "2025-06-18", "2025-03-26"];

#[derive(Clone)]
pub(crate) struct Client {
    agent: Agent,
    pub(crate) url: String,
    pub(super) revision: &'static str,
    headers: Vec<(String, String)>,
    pub(super) capabilities: Value,
}

#[derive(Debug)]
pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) headers: HeaderMap,
    pub(crate) text: String,
    pub(crate) json: Value,
}

impl Client {
    pub(crate) fn new(url: String, secret: Option<&str>) -> Self {
        let agent = Agent::config_builder().http_status_as_error(false).proxy(None).max_redirects(0).build().into();
        let client = Self { agent, url, revision: MODERN, headers: Vec::new(), capabilities: json!({}) }
            .header("content-type", "application/json");
        secret.map_or_else(|| client.clone(), |secret| client.header("authorization", &format!("Bearer {secret}")))
    }

    pub(crate) fn speaking(&self, revision: &'static str) -> Self {
        Self { revision, ..self.clone() }
    }

    pub(crate) fn able(&self, capabilities: Value) -> Self {
        Self { capabilities, ..self.clone() }
    }

    pub(crate) fn at(&self, url: String) -> Self {
        Self { url, ..self.clone() }
    }

    /// The same client, sending this in place of any header of that name.
    pub(crate) fn header(&self, name: &str, value: &str) -> Self {
        let others = self.headers.iter().filter(|(other, _)| other != name).cloned();
        Self { headers: others.chain([(name.to_owned(), value.to_owned())]).collect(), ..self.clone() }
    }

    /// What it sends in a header that it was given.
    pub(super) fn sent(&self, name: &str) -> &str {
        self.headers.iter().find(|(own, _)| own == name).map_or("", |(_, value)| value)
    }

    pub(super) fn begin(&self, method: &str, body: &[u8]) -> Result<Response<ureq::Body>, ureq::Error> {
        let request = Request::builder().method(method).uri(&self.url);
        let request = self.headers.iter().fold(request, |request, (name, value)| request.header(name, value));
        self.agent.run(request.body(body)?)
    }

    pub(crate) fn send(&self, method: &str, body: &[u8]) -> Result<Reply, ureq::Error> {
        let (head, mut body) = self.begin(method, body)?.into_parts();
        let text = body.with_config().limit(64 << 20).read_to_string()?;
        Ok(Reply {
            status: head.status.as_u16(),
            headers: head.headers,
            json: serde_json::from_str(&text).unwrap_or_default(),
            text,
        })
    }

    pub(crate) fn try_request(&self, method: &str, params: Value) -> Result<Reply, ureq::Error> {
        let (client, body) = self.prepare(method, params);
        client.send("POST", body.as_bytes())
    }

    /// The client with the request's headers, and the request's body.
    pub(super) fn prepare(&self, method: &str, mut params: Value) -> (Self, String) {
        let mut mirrors = vec![("mcp-protocol-version", self.revision.to_owned())];
        if self.revision == MODERN {
            params["_meta"]["io.modelcontextprotocol/protocolVersion"] = MODERN.into();
            params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = self.capabilities.clone();
            mirrors.push(("mcp-method", method.to_owned()));
            mirrors
                .extend(params["name"].as_str().or(params["uri"].as_str()).map(|name| ("mcp-name", name.to_owned())));
        }
        mirrors.retain(|(name, _)| self.headers.iter().all(|(set, _)| set != name));
        let client = mirrors.iter().fold(self.clone(), |client, (name, value)| client.header(name, value));
        (client, json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string())
    }

    pub(crate) fn request(&self, method: &str, params: Value) -> Reply {
        self.try_request(method, params).unwrap()
    }

    /// The result of a request that must succeed.
    #[track_caller]
    pub(crate) fn result(&self, method: &str, params: Value) -> Value {
        let mut reply = self.request(method, params);
        assert!(reply.json["result"].is_object(), "{reply:?}");
        reply.json["result"].take()
    }

    pub(crate) fn call(&self, tool: &str, arguments: Value) -> Reply {
        self.request("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    /// The structured result of a call that must succeed.
    #[track_caller]
    pub(crate) fn tool(&self, tool: &str, arguments: Value) -> Value {
        let mut reply = self.call(tool, arguments);
        assert!(reply.json["result"]["structuredContent"].is_object(), "{reply:?}");
        reply.json["result"]["structuredContent"].take()
    }

    /// The text of a call that must be refused with an error result.
    #[track_caller]
    pub(crate) fn refusal(&self, tool: &str, arguments: Value) -> String {
        let reply = self.call(tool, arguments);
        assert_eq!(reply.json["result"]["isError"], true, "{reply:?}");
        reply.tool_text().to_owned()
    }

    /// The URIs that a search finds.
    #[track_caller]
    pub(crate) fn search(&self, query: &str) -> Vec<String> {
        super::each(&self.tool("search_pages", json!({"query": query}))["results"], "uri")
            .into_iter()
            .map(str::to_owned)
            .collect()
    }

    /// An operation of the admin API beside this client's endpoint.
    pub(crate) fn ask(&self, operation: &str, arguments: &Value) -> Reply {
        self.at(self.url.replace("/mcp", &format!("/api/v1/{operation}")))
            .send("POST", arguments.to_string().as_bytes())
            .unwrap()
    }

    /// The result of one that must succeed.
    #[track_caller]
    pub(crate) fn operate(&self, operation: &str, arguments: Value) -> Value {
        let reply = self.ask(operation, &arguments);
        assert_eq!(reply.status, 200, "{reply:?}");
        reply.json
    }

    pub(crate) fn read(&self, uri: &str) -> Reply {
        self.request("resources/read", json!({"uri": uri}))
    }

    /// Whether a page opens. The tool and the resource must agree, so wait for a change with `read`: it could land
    /// between these two requests.
    #[track_caller]
    pub(crate) fn opens(&self, uri: &str) -> bool {
        let as_tool = self.call("get_page", json!({"uri": uri})).json["result"]["structuredContent"]["uri"] == uri;
        assert_eq!(self.read(uri).json["result"]["contents"][0]["uri"] == uri, as_tool, "{uri}");
        as_tool
    }

    #[track_caller]
    pub(crate) fn await_page(&self, uri: &str) {
        super::wait_until(|| self.read(uri).json["result"].is_object());
    }

    /// Every item of a list that comes in pages.
    pub(crate) fn all(&self, field: &str, mut params: Value, next: impl Fn(&Self, Value) -> Value) -> Value {
        let mut items = Vec::new();
        loop {
            let mut page = next(self, params.clone());
            items.extend(page[field].as_array().cloned().unwrap_or_else(|| vec![page[field].take()]));
            match page.get("nextCursor") {
                Some(cursor) => params["cursor"] = cursor.clone(),
                None => return items.into(),
            }
        }
    }

    pub(crate) fn resources(&self) -> Vec<String> {
        let resources = self.all("resources", json!({}), |client, params| client.result("resources/list", params));
        super::each(&resources, "uri").into_iter().map(str::to_owned).collect()
    }
}

impl Reply {
    pub(crate) fn tool_text(&self) -> &str {
        self.json["result"]["content"][0]["text"].as_str().unwrap_or_default()
    }

    pub(crate) fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

/// A bare connection to one of the test's own servers.
pub(crate) fn dial(address: &str) -> std::net::TcpStream {
    try_dial(address).unwrap()
}

pub(crate) fn try_dial(address: &str) -> std::io::Result<std::net::TcpStream> {
    std::net::TcpStream::connect(address)
}
