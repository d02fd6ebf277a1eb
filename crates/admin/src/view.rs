//! An admin sees what another reader would, by that reader's own grant. The log names the admin.

mod credentials;

use std::collections::BTreeSet;
use std::sync::Arc;

use scopewell_docs::{SearchResults, ToolOutput};
use scopewell_gate::{Decision, Failure, Record};
use scopewell_scope::{Audience, Credential, Grant, Group, KeyId, Limit, NoGrant, PageUri, Purpose, UserName};
use scopewell_store::{Event, Store};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::task::block_in_place;

pub use self::credentials::{CredentialKind, CredentialVerdict, Credentials, HeldCredential, Opens};
use crate::operation::Operation;
use crate::rejection::Rejection;
use crate::request::AdminRequest;

/// The reader whom an admin has in mind.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Viewer {
    /// Of every project, in no group.
    #[default]
    Member,
    Anonymous,
    Key(KeyId),
    /// With all that the user has here. What their tokens would add is not known.
    User(UserName),
}

/// Runs `search_pages` with these arguments, as a reader's agent would.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Search {
    pub arguments: Value,
    #[serde(default, rename = "as")]
    pub viewer: Viewer,
}

/// Says whether a reader has a page, and why.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Explain {
    pub uri: PageUri,
    #[serde(default, rename = "as")]
    pub viewer: Viewer,
}

#[derive(Serialize, Deserialize)]
pub struct PageExplanation {
    uri: PageUri,
    /// The real decision's verdict. The reasons only put it into words. For a user, it is about all that they could
    /// be given, and `credentials` says what they can open today.
    pub opens: bool,
    audience: Option<String>,
    pub reasons: Vec<Reason>,
    /// Only a user has these.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub credentials: Option<Vec<CredentialVerdict>>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_more_credentials: bool,
}

/// What one credential's grant says of a page.
struct Finding {
    opens: bool,
    audience: Option<Audience>,
    reasons: Vec<Reason>,
}

/// One condition that bears on a page.
#[derive(Serialize, Deserialize)]
pub struct Reason {
    pub met: bool,
    pub text: String,
}

impl Operation for Search {
    const NAME: &str = "search";
    type Output = ToolOutput<SearchResults>;

    async fn perform(self, request: &mut AdminRequest) -> Result<Self::Output, Rejection> {
        let store = Arc::clone(&request.admitted.gate.store);
        let target = self.arguments.get("query").and_then(Value::as_str).map(|query| store.keyed_hash(query));
        let event = Event { target, is_question: true, ..request.event(Self::NAME) };
        request.admitted.prepare_to_view(self.viewer.credential()).await?;
        let docs = &request.backends.docs;
        let found = request.admitted.decide(Purpose::Serve, event, Record::Always, |decision| {
            match self.viewer.grant(self.viewer.credential(), &store, decision)? {
                Ok(grant) => {
                    scopewell_docs::search(&mut docs.reading_as(&grant, decision.event), Some(&self.arguments)).map(Ok)
                }
                Err(cause) => Ok(Err(cause)),
            }
        });
        let refusal = match found.await {
            Ok(Ok(found)) => return Ok(found),
            Ok(Err(cause)) => cause,
            Err(failure) => search_refusal(failure)?,
        };
        Err(Rejection::new(400, refusal, "that reader's agent would find nothing either"))
    }
}

impl Operation for Explain {
    const NAME: &str = "explain";
    type Output = PageExplanation;

    async fn perform(self, request: &mut AdminRequest) -> Result<PageExplanation, Rejection> {
        let Self { uri, viewer } = self;
        let Finding { opens, audience, reasons } = explain(&uri, &viewer, viewer.credential(), request).await?;
        let mut credentials = None;
        let mut has_more_credentials = false;
        if let Viewer::User(name) = &viewer {
            let Credentials { held, has_more } = Credentials::of(name, request).await?;
            let mut verdicts = Vec::new();
            for credential in held {
                verdicts.push(credential.judge(name, &uri, request).await?);
            }
            credentials = Some(verdicts);
            has_more_credentials = has_more;
        }
        let audience = audience.map(|audience| audience.to_string());
        Ok(PageExplanation { uri, opens, audience, reasons, credentials, has_more_credentials })
    }
}

impl PageExplanation {
    /// Whether the page needs no credential.
    pub fn is_public(&self) -> bool {
        self.audience == Some(Audience::Public.to_string())
    }
}

/// One decision, about a `credential` of `viewer`.
async fn explain(
    uri: &PageUri,
    viewer: &Viewer,
    credential: Credential<'_>,
    request: &mut AdminRequest,
) -> Result<Finding, Failure> {
    let store = Arc::clone(&request.admitted.gate.store);
    let event =
        Event { target: Some(uri.to_string()), project: Some(uri.project.to_string()), ..request.event(Explain::NAME) };
    request.admitted.prepare_to_view(credential).await?;
    let docs = &request.backends.docs;
    let found = request.admitted.decide(Purpose::Serve, event, Record::Always, |decision| {
        let grant = viewer.grant(credential, &store, decision)?;
        let bound = grant.as_ref().ok().and_then(Grant::deployment);
        let audience =
            block_in_place(|| store.audience_of(decision.grant.tenant(), uri, bound)).map_err(Failure::internal)?;
        let (opens, reasons) = match &grant {
            Ok(grant) => (docs.reading_as(grant, decision.event).opens(uri)?, grant.reasons(uri, audience.as_ref())),
            Err(cause) => (false, vec![(false, cause.clone())]),
        };
        let reasons = reasons.into_iter().map(|(met, text)| Reason { met, text }).collect();
        Ok(Finding { opens, audience, reasons })
    });
    found.await
}

impl Viewer {
    fn credential(&self) -> Credential<'_> {
        static NO_GROUPS: BTreeSet<Group> = BTreeSet::new();
        match self {
            Self::Member => Credential::Member(&Limit::All, &NO_GROUPS),
            Self::Anonymous => Credential::Anonymous,
            Self::Key(id) => Credential::NamedKey(id),
            Self::User(name) => Credential::NamedUser(name, &NO_GROUPS),
        }
    }

    /// The grant of this credential of theirs, or a sentence on why it has none. A user's name is logged as a hash, which
    /// outlasts their erasure harmlessly.
    fn grant(
        &self,
        credential: Credential<'_>,
        store: &Store,
        decision: &mut Decision<'_>,
    ) -> Result<Result<Grant, String>, Failure> {
        let (kind, name) = match self {
            Self::Member => ("member", "a member".to_owned()),
            Self::Anonymous => ("reader", "anyone".to_owned()),
            Self::Key(id) => ("key", id.to_string()),
            Self::User(name) => ("user", format!("the user {}", store.keyed_hash(name.as_str()))),
        };
        let grant = decision.view_as(credential)?;
        // A name that nobody has is only the admin's own text, and may be a secret that was pasted by mistake.
        let is_unknown = matches!(grant, Err(NoGrant::Unknown));
        decision.event.detail = Some(if is_unknown { format!("as no {kind}") } else { format!("as {name}") });
        Ok(grant.map_err(|reason| match reason {
            NoGrant::Unknown => format!("There is no such {kind}."),
            NoGrant::Lapsed(status) if matches!(self, Self::Key(_)) => format!("That key's status is {status}."),
            NoGrant::OtherEnvironment => "That key is for another environment or audience.".to_owned(),
            other => format!("That {kind} is {}.", other.as_str()),
        }))
    }
}

/// What a person is told of a search that their agent would be refused.
pub fn search_refusal(failure: Failure) -> Result<String, Failure> {
    match failure {
        Failure::Refused(_, _, text) => Ok(text),
        Failure::UnknownTool(_) => Ok("That key may not search.".to_owned()),
        other => Err(other),
    }
}
