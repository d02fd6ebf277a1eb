//! A call that its person confirms in the console, where their client has no say.

use scopewell_gate::{Admitted, Failure, Record};
use scopewell_scope::Purpose;
use scopewell_store::{Event, WaitingCall};

/// Proof that a browser's person may answer for one call.
pub struct CallQuestion<'a> {
    pub waiting: WaitingCall,
    admitted: &'a Admitted,
}

impl<'a> CallQuestion<'a> {
    /// Another user's call is as unknown as one that never was. `has_typed_key` says that the browser signed in with a
    /// key's secret, which is then forbidden to be the caller's own.
    pub async fn put(admitted: &'a mut Admitted, id: String, has_typed_key: bool) -> Result<Self, Failure> {
        let tenant = admitted.tenant().clone();
        let found = admitted.gate.look_up(move |store| store.waiting_call(&tenant, &id)).await?;
        let event = Event { tool: Some("upstream/confirm".to_owned()), ..admitted.event.clone() };
        let decided = admitted.decide(Purpose::Serve, event, Record::Always, |decision| {
            let is_own = |waiting: &&WaitingCall| {
                decision.event.user.as_ref() == Some(&waiting.user)
                    && decision.grant.membership_at(&waiting.call.upstream).is_some()
            };
            let waiting = found.as_ref().filter(is_own).ok_or(Failure::NoSuchRoute)?;
            if has_typed_key && decision.root_key() == waiting.call.key.as_ref() {
                return Err(Failure::Forbidden);
            }
            Ok(())
        });
        decided.await?;
        Ok(Self { waiting: found.ok_or(Failure::NoSuchRoute)?, admitted })
    }

    /// It fails if the call no longer waits.
    pub async fn answer(self, is_confirmed: bool) -> Result<(), Failure> {
        let Self { waiting, admitted } = self;
        let event = admitted.step("");
        let was_waiting =
            admitted.gate.write_down(move |store| store.answer_call(event, &waiting, is_confirmed)).await?;
        if was_waiting { Ok(()) } else { Err(Failure::NoSuchRoute) }
    }
}
