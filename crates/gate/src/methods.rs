//! MCP's methods, for any backend. What one changes besides the log is done only once the request is in the ledger.

use std::sync::Arc;
use std::time::Duration;

use scopewell_mcp::{ClientProfile, Era, LogLevel, ProtocolError, Query, Reply, Request};
use scopewell_store::{Session, SessionOwner, Store, StoreError};
use serde_json::Value;
use tokio::task::block_in_place;

use crate::backend::Exchange;
use crate::decision::{Decision, Record};
use crate::failure::Failure;
use crate::outgoing::Outgoing;
use crate::stream::{self, RESOURCES_PER_STREAM};

const RESOURCES_PER_OWNER: usize = 1000;
/// For a cancellation to be found by the node that has its call.
const CANCELLATION_TIME: Duration = Duration::from_secs(10);

/// A session belongs to one owner at one backend. To anyone else it is as unknown as one that never was.
pub(crate) fn join_session(exchange: &mut Exchange, named: Option<&str>) -> Result<(), Failure> {
    let has_sessions =
        exchange.message.era == Some(Era::Legacy) && exchange.message.method.as_deref() != Some("initialize");
    let Some(id) = named.filter(|_| has_sessions) else { return Ok(()) };
    let session = stream::load_session(&exchange.admitted, id)?;
    if session.upstream.as_deref() != exchange.backend.relay_name() {
        return Err(Failure::NoSuchSession);
    }
    exchange.client = serde_json::from_str(&session.client).unwrap_or_default();
    exchange.admitted.event.session = Some(session.id.clone());
    exchange.session = Some(session);
    Ok(())
}

pub(crate) async fn serve(exchange: &mut Exchange, request: Request) -> Result<Outgoing, Failure> {
    let backend = Arc::clone(&exchange.backend);
    // What waits for another server takes no core.
    let is_own_work = backend.relay_name().is_none()
        || matches!(&request, Request::Query(query) if !matches!(query, Query::List { .. }));
    let _at_work = if is_own_work { Some(exchange.admitted.begin_work().await?) } else { None };
    // The rarer methods are boxed, so that a request for pages does not carry room for them.
    match request {
        Request::Query(query) => {
            let answered = backend.answer(exchange, &query).await;
            Ok(exchange.conclude(answered).await)
        }
        Request::Listen(filter) => Box::pin(stream::open(exchange, Some(filter))).await,
        Request::OpenSessionStream => Box::pin(stream::open(exchange, None)).await,
        other => Box::pin(serve_session(exchange, other)).await,
    }
}

async fn serve_session(exchange: &mut Exchange, request: Request) -> Result<Outgoing, Failure> {
    let backend = Arc::clone(&exchange.backend);
    match request {
        Request::Initialize(revision, client) => return initialize(exchange, revision, &client).await,
        Request::Discover => {
            let introduction = decide(exchange, |decision| backend.introduce(decision)).await?;
            return Ok(exchange.result(Reply::discovered(introduction)));
        }
        Request::SetLogLevel(level) => set_log_level(exchange, level).await?,
        Request::Subscribe(uri) => subscribe(exchange, &uri).await?,
        Request::Unsubscribe(uri) => unsubscribe(exchange, uri).await?,
        Request::EndSession => {
            decide(exchange, |_| Ok(())).await?;
            change_session(exchange, Store::end_session)?;
            return Ok(Outgoing::empty(204));
        }
        Request::Response(_) if backend.relay_name().is_none() => {
            return Err(ProtocolError::NotJsonRpc("`method` must be a string").into());
        }
        Request::Response(answer) => {
            let address = exchange.address("answer", exchange.message.id.as_ref());
            pass_to_call(exchange, &address, answer, None).await?;
        }
        Request::Cancel(id) if backend.relay_name().is_some() => {
            let address = exchange.address("cancel", Some(&id));
            pass_to_call(exchange, &address, Value::Null, Some(CANCELLATION_TIME)).await?;
        }
        _ => decide(exchange, |_| Ok(())).await?,
    }
    Ok(if exchange.message.expects_no_reply { Outgoing::accepted() } else { exchange.result(Reply::Empty {}) })
}

async fn initialize(
    exchange: &mut Exchange,
    protocol_version: &'static str,
    client: &ClientProfile,
) -> Result<Outgoing, Failure> {
    let backend = Arc::clone(&exchange.backend);
    let admitted = &exchange.admitted;
    let store = Arc::clone(&admitted.gate.store);
    let network = admitted.subject.network().map(|network| store.keyed_hash(&network.to_string()));
    let owner = SessionOwner { name: admitted.owner(), network: network.unwrap_or_default() };
    let client = serde_json::to_string(client).map_err(Failure::internal)?;
    let session = Session::new(admitted.tenant().clone(), owner, backend.relay_name().map(str::to_owned), client)
        .map_err(Failure::internal)?;
    let introduction = decide(exchange, |decision| {
        decision.event.session = Some(session.id.clone());
        backend.introduce(decision)
    });
    let introduction = introduction.await?;
    block_in_place(|| store.begin_session(&session)).map_err(Failure::internal)?;
    let reply = Reply::Initialized { protocol_version, server_info: backend.server_info(), introduction };
    Ok(Outgoing { begun_session: Some(session.id), ..exchange.result(reply) })
}

/// A backend that sends no log lines honours every level.
async fn set_log_level(exchange: &mut Exchange, level: Option<LogLevel>) -> Result<(), Failure> {
    if level.is_none() && exchange.backend.relay_name().is_some() {
        return Err(Failure::invalid_params("`level` must be a syslog level"));
    }
    decide(exchange, |_| Ok(())).await?;
    exchange.client.log_level = level;
    let client = serde_json::to_string(&exchange.client).map_err(Failure::internal)?;
    change_session(exchange, |store, session| store.set_session_client(session, &client))
}

async fn subscribe(exchange: &mut Exchange, given: &str) -> Result<(), Failure> {
    let backend = Arc::clone(&exchange.backend);
    let store = Arc::clone(&exchange.admitted.gate.store);
    let session = exchange.session.clone();
    let found = decide(exchange, |decision| {
        let (uri, fingerprint) = backend.find_resource(decision, given)?;
        decision.event.target = Some(uri.clone());
        let Some(session) = &session else {
            return Err(Failure::invalid_params("a subscription needs the session that `initialize` begins"));
        };
        let of_owner = block_in_place(|| store.subscription_count(session)).map_err(Failure::internal)?;
        let is_full = session.subscriptions.len() >= RESOURCES_PER_STREAM || of_owner >= RESOURCES_PER_OWNER;
        if is_full && !session.subscriptions.contains_key(&uri) {
            return Err(Failure::TooMany("resources are subscribed to; unsubscribe from one"));
        }
        Ok((uri, fingerprint))
    });
    let (uri, fingerprint) = found.await?;
    backend.follow(exchange, &uri).await?;
    change_session(exchange, |store, session| store.subscribe(session, &uri, fingerprint))
}

/// It succeeds whether or not the caller has the resource, or a subscription to it.
async fn unsubscribe(exchange: &mut Exchange, given: String) -> Result<(), Failure> {
    let backend = Arc::clone(&exchange.backend);
    let found = decide(exchange, |decision| {
        let found = backend.find_resource(decision, &given).ok();
        decision.event.results.clear();
        Ok(found)
    });
    let uri = found.await?.map_or(given, |(uri, _)| uri);
    // No URI that was subscribed to has one, and PostgreSQL cannot take it.
    if uri.contains('\0') {
        return Ok(());
    }
    change_session(exchange, |store, session| store.unsubscribe(session, &uri))
}

/// Gives an answer or a cancellation to the call that waits for it, on this node or another. A question makes room for
/// its answer, but a call makes none for its cancellation, which is therefore `kept_for` a while unasked.
async fn pass_to_call(
    exchange: &mut Exchange,
    address: &str,
    message: Value,
    kept_for: Option<Duration>,
) -> Result<(), Failure> {
    decide(exchange, |_| Ok(())).await?;
    let text = message.to_string();
    if exchange.admitted.gate.calls.deliver(address, message) || !exchange.may_span_nodes() {
        return Ok(());
    }
    change_session(exchange, |store, session| {
        if let Some(kept_for) = kept_for {
            store.expect_call_message(&session.tenant, address, kept_for)?;
        }
        store.leave_call_message(&session.tenant, address, &text)
    })
}

async fn decide<T>(
    exchange: &mut Exchange,
    act: impl FnMut(&mut Decision<'_>) -> Result<T, Failure>,
) -> Result<T, Failure> {
    exchange.decide(exchange.admitted.event.clone(), Record::Always, act).await
}

/// A request that names no session changes none.
fn change_session(
    exchange: &Exchange,
    change: impl FnOnce(&Store, &Session) -> Result<(), StoreError>,
) -> Result<(), Failure> {
    let Some(session) = &exchange.session else { return Ok(()) };
    block_in_place(|| change(&exchange.admitted.gate.store, session)).map_err(Failure::internal)
}
