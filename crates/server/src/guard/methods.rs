//! Each method of a guarded server. All that describes it is answered from the lock file.

use scopewell_catalogue::Section;
use scopewell_policy::{Judge, clean};
use scopewell_store::Session;
use serde_json::{Value, json};
use tokio::task::block_in_place;

use super::Request;
use super::client::{Client, LEVELS};
use super::request::{permit, server_info};
use crate::Outgoing;
use crate::mcp::{self, END_SESSION, Failure, OPEN_STREAM, REVISIONS};
use crate::pipeline::Record;

pub(super) const MAX_SUBSCRIPTIONS: usize = 100;

impl Request {
    pub(super) async fn answer(mut self) -> Outgoing {
        let message = std::sync::Arc::clone(&self.message);
        let answer = match (message.method(), self.is_modern()) {
            _ if message.expects_no_reply() => self.take_notice().await,
            ("initialize", false) => return self.initialize().await,
            ("subscriptions/listen", true) => return self.listen().await,
            (OPEN_STREAM, _) if message.is_about_session => return self.listen().await,
            (END_SESSION, _) if message.is_about_session => self.end_session().await,
            ("server/discover", true) => {
                self.decide_once(|judge| Ok(hello(judge, ("supportedVersions", json!(REVISIONS))))).await
            }
            ("ping", false) => self.decide_once(|_| Ok(json!({}))).await,
            ("logging/setLevel", false) => self.set_level().await,
            ("resources/subscribe", false) => self.subscribe().await,
            ("resources/unsubscribe", false) => self.unsubscribe().await,
            ("tools/call" | "prompts/get" | "resources/read" | "completion/complete", _) => {
                return self.forward().await;
            }
            (method, _) => match Section::ALL.into_iter().find(|section| section.method() == method) {
                Some(section) => self.list(section).await,
                None => self.decide_once(|_| Err(Failure::UnknownMethod)).await,
            },
        };
        self.reply(answer)
    }

    async fn decide_once<T>(&mut self, act: impl Fn(Judge<'_>) -> Result<T, Failure>) -> Result<T, Failure> {
        self.decide(self.admitted.event.clone(), Record::Always, None, |judge, _| act(judge)).await
    }

    /// A notification, or the answer to a question. Neither is ever forwarded as it is.
    async fn take_notice(&mut self) -> Result<Value, Failure> {
        let message = std::sync::Arc::clone(&self.message);
        self.decide_once(|_| message.check_notice()).await?;
        match (&message.response, message.params.get("requestId")) {
            (Some(response), _) => self.deliver(response),
            (None, Some(id)) if message.method() == "notifications/cancelled" => self.cancel(id),
            _ => {}
        }
        Ok(Value::Null)
    }

    async fn initialize(mut self) -> Outgoing {
        let begun = async {
            let client = Client::declaring(self.message.params.get("capabilities"), Some("info")).to_stored();
            let session =
                Session::new(self.admitted.event.tenant.clone(), self.admitted.owner()).map_err(Failure::internal)?;
            let session = Session { upstream: Some(self.upstream.name.to_string()), client, ..session };
            self.admitted.event.session = Some(session.id.clone());
            let revision = mcp::agreed_revision(&self.message).map(Value::from);
            let result = self.decide_once(|judge| Ok(hello(judge, ("protocolVersion", revision.clone()?)))).await?;
            block_in_place(|| self.admitted.node.store.begin_session(&session)).map_err(Failure::internal)?;
            Ok((result, session.id))
        };
        match begun.await {
            Ok((result, id)) => Outgoing { begun_session: Some(id), ..self.reply(Ok(result)) },
            Err(failure) => self.reply(Err(failure)),
        }
    }

    async fn end_session(&mut self) -> Result<Value, Failure> {
        self.decide_once(|_| Ok(())).await?;
        let ended = self
            .session
            .iter()
            .try_for_each(|session| block_in_place(|| self.admitted.node.store.end_session(session)));
        ended.map(|()| Value::Null).map_err(Failure::internal)
    }

    async fn list(&mut self, section: Section) -> Result<Value, Failure> {
        let has_cursor = self.message.params.get("cursor").is_some_and(|cursor| !cursor.is_null());
        let live = self
            .link(|judge| Ok(judge.list(section).next().is_some()))
            .await?
            .map(|link| link.live())
            .unwrap_or_default();
        self.decide(self.admitted.event.clone(), Record::Always, Some(&live), |judge, _| {
            if has_cursor {
                return Err(Failure::InvalidParams("this list has no further page"));
            }
            let mut items = judge.list(section).cloned().collect();
            clean(&mut items);
            Ok(Value::from_iter([(section.field(), items)]))
        })
        .await
    }

    async fn set_level(&mut self) -> Result<Value, Failure> {
        let level = LEVELS.into_iter().find(|level| self.message.text("level") == Some(level));
        let level = self.decide_once(|_| level.ok_or(Failure::InvalidParams("`level` must be a syslog level"))).await?;
        self.change_session(|client| client.log_level = Some(level.to_owned()))
    }

    async fn subscribe(&mut self) -> Result<Value, Failure> {
        let message = std::sync::Arc::clone(&self.message);
        let link = self.link(|judge| permit(judge, &message).map(|_| true)).await?.ok_or(Failure::Internal)?;
        let (has_session, known) = (self.session.is_some(), self.client.subscriptions.clone());
        let (event, live) = (self.admitted.event.clone(), link.live());
        let uri = self.decide(event, Record::Always, Some(&live), |judge, event| {
            let uri = permit(judge, &message)?.uris.concat();
            event.target = Some(uri.clone());
            match (has_session, known.len() < MAX_SUBSCRIPTIONS || known.contains(&uri)) {
                (false, _) => {
                    Err(Failure::InvalidParams("a subscription needs the Mcp-Session-Id that initialize gave"))
                }
                (_, false) => Err(Failure::TooMany("resources are subscribed to; unsubscribe from one")),
                _ => Ok(uri),
            }
        });
        let uri = uri.await?;
        self.watch(&link, &uri).await?;
        self.change_session(|client| {
            client.subscriptions.extend((client.subscriptions.len() < MAX_SUBSCRIPTIONS).then(|| uri.clone()));
        })
    }

    async fn unsubscribe(&mut self) -> Result<Value, Failure> {
        let given = self.message.text("uri").unwrap_or_default().to_owned();
        let uri = self
            .decide_once(|judge| Ok(judge.read(&given).map_or(given.clone(), |permit| permit.uris.concat())))
            .await?;
        self.change_session(|client| client.subscriptions.retain(|own| *own != uri))
    }

    pub(super) fn change_session(&self, change: impl Fn(&mut Client)) -> Result<Value, Failure> {
        let rewrite = |stored: &str| {
            let mut client = Client::stored(stored);
            change(&mut client);
            client.to_stored()
        };
        let store = &self.admitted.node.store;
        let changed =
            self.session.iter().try_for_each(|session| block_in_place(|| store.change_session(session, rewrite)));
        changed.map(|()| json!({})).map_err(Failure::internal)
    }
}

/// Capabilities that the gateway cannot guard, such as tasks, are left out.
fn hello(judge: Judge<'_>, revision: (&str, Value)) -> Value {
    let server = &judge.pinned.catalogue.server;
    let declared = ["tools", "prompts", "resources", "completions", "logging"].into_iter().filter_map(|name| {
        let mut settings = server.get("capabilities")?.get(name)?.as_object()?.clone();
        settings.retain(|key, _| matches!(key.as_str(), "subscribe" | "listChanged"));
        // A tool comes and goes as it is changed and pinned again.
        settings.extend((name == "tools").then(|| ("listChanged".to_owned(), true.into())));
        Some((name, settings))
    });
    let instructions = server.get("instructions").filter(|_| judge.own_rules().next().is_some());
    let info = (revision.0 == "protocolVersion").then(|| server_info(judge.pinned).unwrap_or_else(mcp::server_info));
    let fields = [revision, ("capabilities", declared.collect())].into_iter();
    let mut hello = fields
        .chain(info.map(|info| ("serverInfo", info)))
        .chain(instructions.map(|text| ("instructions", text.clone())))
        .collect();
    clean(&mut hello);
    hello
}
