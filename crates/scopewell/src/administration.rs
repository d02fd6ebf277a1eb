//! Where an operation runs: on this machine's database, or on a server.

use std::fmt::Display;

use scopewell_server::{Config, Operation, Operator, Problem, RemoteServer};
use scopewell_store::Actor;
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use crate::context::{Context, GlobalFlags};
use crate::output::Output;

pub(crate) enum Administration {
    Local(Context),
    Remote { server: Box<RemoteServer>, config: Config, actor: Actor, output: Output },
}

impl Administration {
    pub(crate) fn remote(url: &Url, flags: &GlobalFlags, output: Output) -> Result<Self, Problem> {
        let secret = std::env::var("SCOPEWELL_KEY").ok().filter(|secret| !secret.trim().is_empty());
        let secret = secret
            .ok_or_else(|| Problem::new("--server needs a key", "put its secret in the variable SCOPEWELL_KEY"))?;
        let server = Box::new(RemoteServer::new(url, flags.tenant.as_ref(), &secret)?);
        Ok(Self::Remote { server, config: flags.read_config()?, actor: flags.actor(), output })
    }

    pub(crate) fn output(&self) -> Output {
        let (Self::Local(Context { output, .. }) | Self::Remote { output, .. }) = self;
        *output
    }

    pub(crate) fn settings(&self) -> (&Config, &Actor) {
        let (Self::Local(Context { config, actor, .. }) | Self::Remote { config, actor, .. }) = self;
        (config, actor)
    }

    pub(crate) fn run(&self, operation: Operation) -> Result<Value, Problem> {
        match self {
            Self::Local(Context { store, actor, config, .. }) => {
                Ok(Operator::local(store, actor, config.venue()).run(operation)?)
            }
            Self::Remote { server, .. } => server.run(&operation),
        }
    }

    /// Prints the result, or what `describe` makes of the part of it at `pointer`.
    pub(crate) fn show<T: DeserializeOwned, Text: Display>(
        &self,
        operation: Operation,
        pointer: &str,
        describe: impl FnOnce(T) -> Text,
    ) -> Result<(), Problem> {
        let result = self.run(operation)?;
        self.output().result(&result, describe(part(&result, pointer)?))
    }
}

pub(crate) fn part<T: DeserializeOwned>(result: &Value, pointer: &str) -> Result<T, Problem> {
    T::deserialize(result.pointer(pointer).unwrap_or(&Value::Null)).map_err(|error| {
        Problem::new(
            format!("the server's answer cannot be read: {error}"),
            "use the same release of Scopewell as the server",
        )
    })
}
