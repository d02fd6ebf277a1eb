//! Inviting a person.

use jiff::{SignedDuration, Timestamp};
use scopewell_egress::is_confidential;
use scopewell_scope::{Credential, Key, NoGrant, Project, Purpose};
use scopewell_sign_in::PasskeySite;
use scopewell_store::{IssuedInvitation, StoreError};
use serde::{Deserialize, Serialize};
use url::Url;

use crate::keys::CreateKey;
use crate::limits::{Warned, review_key};
use crate::operation::{Operation, Operator, refused};

const READS_NOTHING: &str = "no published page is within its limits; unless it is for `scopewell guard`, check how \
    its project, version and language are spelt";
const ACCESS_LIFETIME: SignedDuration = SignedDuration::from_hours(365 * 24);
const USUAL_LINK_LIFETIME: SignedDuration = SignedDuration::from_hours(7 * 24);
const LONGEST_LINK_LIFETIME: SignedDuration = SignedDuration::from_hours(30 * 24);

/// Creates an invitation with a key's limits, and its user if there is none.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Invite {
    /// Its `expires` is how long the person has access.
    #[serde(flatten)]
    pub key: CreateKey,
    /// How long the link works.
    pub accept_within: Option<SignedDuration>,
}

#[derive(Serialize, Deserialize)]
pub struct Invited {
    #[serde(flatten)]
    pub invitation: IssuedInvitation,
    /// The link to give the person, if the server's public URL is known.
    pub url: Option<String>,
    /// The projects in which it has a page now.
    pub reads: Vec<Project>,
    /// The guarded servers within its limits. Their rules decide what it may use.
    pub upstreams: Vec<Project>,
    /// Why it may not be what was meant.
    pub warning: Option<String>,
}

impl Operation for Invite {
    const NAME: &str = "invitation/create";
    type Output = Warned<Invited>;

    fn run(self, operator: &Operator<'_>) -> Result<Self::Output, StoreError> {
        let link_lifetime = self.accept_within.unwrap_or(USUAL_LINK_LIFETIME);
        if !link_lifetime.is_positive() || link_lifetime > LONGEST_LINK_LIFETIME {
            return Err(refused("an invitation must be accepted within at most 30 days", "give a time such as 168h"));
        }
        let expires = self.key.expires.or(Some(ACCESS_LIFETIME));
        // It has no secret, so its rotation is never due.
        let mut request = CreateKey { expires, rotate_after: expires, ..self.key }.into_request(operator)?;
        let site = request.environment.audience.as_deref().map(passkey_site).transpose()?;
        // Such a server has two names, and nothing here says which of them it takes for its own.
        if site.as_ref().is_some_and(|site| site.host == "localhost") {
            request.environment.audience.clone_from(&operator.environment.audience);
        }
        let invitation = operator.store.create_invitation(operator.actor, &request, link_lifetime)?;
        let reach = reach_of(&invitation.key, operator)?;
        let mut warnings = if reach.is_ok() { review_key(&invitation.key, operator) } else { Vec::new() };
        let (Reach { reads, upstreams }, warning) = match reach {
            Ok(reach) if reach.reads.is_empty() && reach.upstreams.is_empty() => {
                (reach, Some(READS_NOTHING.to_owned()))
            }
            Ok(reach) => (reach, None),
            Err(reason) => (Reach::default(), Some(format!("it cannot be accepted now: {}", reason.as_str()))),
        };
        let url = site.map(|site| site.invitation_link(&invitation.code));
        // The others say more exactly what is wrong.
        if warnings.is_empty() {
            warnings.extend(warning.clone());
        }
        Ok(Warned { result: Invited { url, invitation, reads, upstreams, warning }, warnings })
    }
}

fn passkey_site(base: &str) -> Result<PasskeySite, StoreError> {
    let help = "give the server a `public_url` with https and a host name, or give this person a key";
    let site = PasskeySite::of(base).ok_or_else(|| refused("a passkey does not work at an IP address", help))?;
    if !Url::parse(base).is_ok_and(|url| is_confidential(&url)) {
        return Err(refused(format!("a passkey does not work at {base}, which is not encrypted"), help));
    }
    Ok(site)
}

/// What is within a key's limits.
#[derive(Default)]
struct Reach {
    reads: Vec<Project>,
    upstreams: Vec<Project>,
}

#[expect(clippy::disallowed_methods, reason = "nothing is served on this grant")]
fn reach_of(key: &Key, operator: &Operator<'_>) -> Result<Result<Reach, NoGrant>, StoreError> {
    let credential = Credential::NamedKey(&key.id);
    let snapshot = operator.store.snapshot_for(&operator.actor.tenant, &[credential.holder()])?;
    let grant = snapshot.state.grant(credential, Purpose::Serve, &key.environment, Timestamp::now());
    Ok(grant.map(|grant| Reach {
        reads: grant.readable().projects.into_iter().map(|project| project.name).collect(),
        upstreams: operator
            .upstreams
            .iter()
            .copied()
            .filter(|name| grant.membership_at(name).is_some())
            .cloned()
            .collect(),
    }))
}
