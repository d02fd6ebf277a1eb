//! The admin API, from the command line's side.

use std::time::Duration;

use scopewell_egress::http::{HeaderMap, HeaderValue, Method, header};
use scopewell_egress::{Client, Destination, Dialler, Limits, Policy};
use scopewell_scope::Tenant;
use serde_json::Value;
use tokio::runtime::Runtime;
use url::Url;

use super::{MAX_UPLOAD_BYTES, Operation};
use crate::config::is_confidential;
use crate::{Problem, runtime};

const LIMITS: Limits = Limits { time: Duration::from_mins(30), bytes: 256 << 20 };

pub struct RemoteServer {
    /// It ends in a slash.
    api: String,
    headers: HeaderMap,
    client: Client,
    runtime: Runtime,
}

impl RemoteServer {
    /// A `tenant` must be the credential's own.
    pub fn new(url: &Url, tenant: Option<&Tenant>, secret: &str) -> Result<Self, Problem> {
        if !is_confidential(url) {
            return Err(Problem::new(
                "a key is sent only over https, or to this machine",
                "give the server's https URL",
            ));
        }
        let bearer = HeaderValue::try_from(format!("Bearer {}", secret.trim()));
        let bearer = bearer.map_err(|_| Problem::new("SCOPEWELL_KEY is not a key", "set it to a key's secret"))?;
        let base = url.as_str().trim_end_matches('/').trim_end_matches("/mcp");
        Ok(Self {
            api: format!("{base}{}/api/v1/", tenant.map(|tenant| format!("/t/{tenant}")).unwrap_or_default()),
            headers: HeaderMap::from_iter([
                (header::AUTHORIZATION, bearer),
                (header::CONTENT_TYPE, HeaderValue::from_static("application/json")),
            ]),
            client: Client::new(Dialler::new(Policy::naming(Destination::of(url)))),
            runtime: runtime()?,
        })
    }

    pub fn run(&self, operation: &Operation) -> Result<Value, Problem> {
        let failed = |cause: &dyn std::fmt::Display| {
            Problem::new(
                format!("the server gave no answer: {cause}"),
                "check --server; a request that reached it may have had effect",
            )
        };
        let tagged = serde_json::to_value(operation).map_err(|error| failed(&error))?;
        let body = tagged.get(operation.name()).map(Value::to_string).unwrap_or_default();
        drop(tagged);
        if body.len() > MAX_UPLOAD_BYTES {
            return Err(Problem::new(
                format!("the upload is larger than {} MiB", MAX_UPLOAD_BYTES >> 20),
                "publish one --version or --language at a time",
            ));
        }
        let url = Url::parse(&format!("{}{}", self.api, operation.name())).map_err(|error| failed(&error))?;
        let exchange = self.client.exchange(Method::POST, &url, self.headers.clone(), body.into_bytes(), LIMITS);
        let reply = self.runtime.block_on(exchange).map_err(|error| failed(&error))?;
        let mut answer: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
        if reply.status.is_success() && answer.is_object() {
            return Ok(answer);
        }
        let problem = answer.get_mut("error").and_then(|error| serde_json::from_value(error.take()).ok());
        Err(problem.unwrap_or_else(|| {
            failed(&format_args!("it, or a proxy, answered {} and not as Scopewell does", reply.status))
        }))
    }
}
