//! `confirm`: a person allows one call of a client on stdio that cannot ask them.

use scopewell_catalogue::Consent;
use scopewell_problem::Problem;
use serde_json::json;

use super::Verdict;
use crate::consent;
use crate::context::Context;

#[derive(clap::Args)]
pub(crate) struct Confirm {
    /// The id that the agent was given
    id: String,
}

impl Confirm {
    /// It has no `--yes`, since an agent with a shell would give that.
    pub(crate) fn run(self, Context { store, actor, output, .. }: &Context) -> Result<Verdict, Problem> {
        let gone = || {
            Problem::new("no call waits under that id", "have the agent send it again, and give the guard's own --data")
        };
        let waiting = store.waiting_call(&actor.tenant, self.id.trim())?.ok_or_else(gone)?;
        let is_confirmed = match consent::ask(&waiting.to_string(), false) {
            Consent::Given => true,
            Consent::Declined => false,
            Consent::NotAsked => {
                return Err(Problem::new("only a person can confirm a call", "run this in a terminal"));
            }
        };
        if !store.answer_call(actor.event("", None), &waiting, is_confirmed)? {
            return Err(gone());
        }
        let text = if is_confirmed { "Allowed, once. Tell the agent to try again." } else { "Refused." };
        output.result(&json!({"confirmed": is_confirmed}), text)?;
        Ok(if is_confirmed { Verdict::Success } else { Verdict::Finding })
    }
}
