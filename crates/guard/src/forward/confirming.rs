//! Getting a person's agreement to one exact call, in their client or outside it.

use scopewell_gate::{Decision, Exchange, Failure, Gate};
use scopewell_mcp::{Digits, Transport};
use scopewell_page::invisible::reveal;
use scopewell_policy::{Permit, Question};
use scopewell_scope::Project;
use scopewell_store::{CallToConfirm, Outcome};
use serde_json::{Map, Value, json};
use tokio::task::block_in_place;

/// Confirmation on a console page, or on stdio by a command. The model is refused, and sends the call again afterwards.
pub(super) struct ConfirmationOutside {
    gate: std::sync::Arc<Gate>,
    upstream: Project,
    owner: String,
    has_console: bool,
    digits: Digits,
    /// The call whose confirmation this request has spent. A request may be decided more than once.
    taken: Option<String>,
}

impl ConfirmationOutside {
    pub(super) fn new(exchange: &Exchange, upstream: &Project) -> Self {
        Self {
            gate: exchange.admitted.gate.clone(),
            upstream: upstream.clone(),
            owner: exchange.admitted.owner(),
            has_console: exchange.message.transport == Transport::Http,
            digits: exchange.message.digits.clone(),
            taken: None,
        }
    }

    /// Spends the confirmation of this very call, or else says where to give one.
    pub(super) fn require(
        &mut self,
        decision: &Decision<'_>,
        permit: &Permit,
        is_exposed: bool,
    ) -> Result<(), Failure> {
        let (store, tenant) = (&self.gate.store, decision.grant.tenant());
        let params = self.digits.exact_text(permit.params().clone().into()).map_err(Failure::internal)?;
        let exact =
            json!([tenant, self.owner, self.upstream, decision.event.deployment, permit.method(), params]).to_string();
        if self.taken.as_ref() == Some(&exact)
            || block_in_place(|| store.take_confirmation(tenant, &exact)).map_err(Failure::internal)?
        {
            self.taken = Some(exact);
            return Ok(());
        }
        let (tool, arguments) = as_shown(permit, &self.digits)?;
        let call = CallToConfirm {
            upstream: self.upstream.clone(),
            tool,
            arguments,
            client: decision.event.client.clone(),
            key: decision.root_key().cloned(),
            is_after_exposure: is_exposed,
        };
        let user = decision.event.user.as_deref().unwrap_or_default();
        let id = block_in_place(|| store.await_confirmation(tenant, user, &exact, &call)).map_err(Failure::internal)?;
        let step = if self.has_console {
            format!("open {}/console/confirm?id={id}", self.gate.public_url())
        } else {
            format!("run `scopewell confirm {id}` in a terminal of their own")
        };
        let text = format!(
            "This call needs a person's confirmation, so it was not made. Ask the user to {step} and allow it. Then \
             send the same call again, with the same arguments, within 10 minutes."
        );
        Err(Failure::Refused(Outcome::Denied, "cannot confirm", text))
    }
}

/// The form for a client that can ask.
pub(super) fn question(
    server: &Project,
    permit: &Permit,
    digits: &Digits,
    is_exposed: bool,
) -> Result<Question, Failure> {
    let (tool, arguments) = as_shown(permit, digits)?;
    let mut text =
        format!("Scopewell asks: may the server \"{server}\" run \"{tool}\" with these arguments?\n{arguments}");
    if is_exposed {
        text += "\nThis session has read untrusted content and private data, and this call can send data out.";
    }
    Ok(Question::confirmation(text, Map::new()))
}

/// The name and the arguments as they will be sent, with anything invisible spelt out.
fn as_shown(permit: &Permit, digits: &Digits) -> Result<(String, String), Failure> {
    let params = Value::from(permit.params().clone());
    let arguments = serde_json::to_string_pretty(&digits.spell_arguments(&params)).map_err(Failure::internal)?;
    let arguments = arguments.lines().map(reveal).collect::<Vec<_>>().join("\n");
    let name = params.get("name").and_then(Value::as_str).unwrap_or_default();
    Ok((reveal(name).to_string(), arguments))
}
