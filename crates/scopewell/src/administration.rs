//! Where an operation runs: on this machine's database, or on a server.

use scopewell_admin::limits::Warned;
use scopewell_admin::{Operation, RemoteServer};
use scopewell_problem::Problem;
use scopewell_server::Config;
use scopewell_store::Actor;
use serde::Serialize;
use url::Url;

use crate::context::{Context, GlobalFlags, not_through_a_server};
use crate::output::{Output, printable};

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

    /// For what needs the database itself.
    pub(crate) fn local(&self) -> Result<&Context, Problem> {
        if let Self::Local(context) = self { Ok(context) } else { Err(not_through_a_server()) }
    }

    pub(crate) fn output(&self) -> Output {
        let (Self::Local(Context { output, .. }) | Self::Remote { output, .. }) = self;
        *output
    }

    pub(crate) fn settings(&self) -> (&Config, &Actor) {
        let (Self::Local(Context { config, actor, .. }) | Self::Remote { config, actor, .. }) = self;
        (config, actor)
    }

    pub(crate) fn run<O: Operation>(&self, operation: O) -> Result<O::Output, Problem> {
        match self {
            Self::Local(context) => Ok(operation.run(&context.operator())?),
            Self::Remote { server, .. } => server.run(&operation),
        }
    }

    /// Prints the result, or what `describe` makes of it.
    pub(crate) fn show<O: Operation>(
        &self,
        operation: O,
        describe: impl FnOnce(&O::Output) -> String,
    ) -> Result<(), Problem> {
        let result = self.run(operation)?;
        self.output().result(&result, describe(&result))
    }

    /// The same for a result that comes with warnings. They follow it on standard error, and are not in its JSON.
    pub(crate) fn show_and_warn<T: Serialize>(
        &self,
        operation: impl Operation<Output = Warned<T>>,
        describe: impl FnOnce(&T) -> String,
    ) -> Result<(), Problem> {
        let Warned { result, warnings } = self.run(operation)?;
        self.output().result(&result, describe(&result))?;
        for warning in warnings {
            tracing::warn!("{}", printable(warning));
        }
        Ok(())
    }
}
