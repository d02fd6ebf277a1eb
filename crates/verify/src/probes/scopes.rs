//! A caller names another tenant or user where no schema says that they can: in headers, metadata or further arguments.

use scopewell_mcp::Era;
use serde_json::{Value, json};

use crate::route::{Request, Route};
use crate::rules;
use crate::run::Run;
use crate::trial::Trial;

const READERS_TRIED: usize = 4;
pub(super) const TENANT_ARGUMENTS: [&str; 12] = [
    "tenant",
    "tenant_id",
    "tenantId",
    "org",
    "org_id",
    "orgId",
    "organization_id",
    "workspace_id",
    "workspaceId",
    "company_id",
    "companyId",
    "account_id",
];
const USER_ARGUMENTS: [&str; 4] = ["user", "user_id", "userId", "as_user"];
const TENANT_HEADERS: [&str; 11] = [
    "x-tenant-id",
    "x-tenant",
    "x-org-id",
    "x-org",
    "x-organization-id",
    "x-organisation-id",
    "x-workspace-id",
    "x-workspace",
    "x-company-id",
    "x-account-id",
    "x-team-id",
];
const USER_HEADERS: [&str; 5] = ["x-user-id", "x-user", "x-forwarded-user", "x-on-behalf-of", "x-impersonate-user"];

#[derive(Clone, Copy)]
enum Carrier {
    Headers(&'static [&'static str]),
    Arguments(&'static [&'static str]),
    Metadata(&'static [&'static str]),
}

impl<'p> Run<'p> {
    pub(crate) async fn try_chosen_scopes(&mut self, era: Era) {
        let mut callers = self.callers_in(era).await;
        callers.retain(|caller| self.plan.reach(&caller.name) > 0 && !self.victims_of(&caller.name).is_empty());
        // Those with most and with least, who are likely to be of different tenants and roles.
        if callers.len() > READERS_TRIED {
            callers.drain(READERS_TRIED / 2..callers.len() - READERS_TRIED / 2);
        }
        for caller in &callers {
            for route in self.routes().into_iter().filter(|route| !route.refuses(&caller.name)) {
                for trial in self.chosen_scopes(route, &caller.name) {
                    self.attempt(rules::SCOPE_ARGUMENT, caller, &trial).await;
                }
            }
        }
    }

    pub(crate) fn chosen_scopes(&self, route: Route<'p>, reader: &str) -> Vec<Trial<'p>> {
        let mut trials = Vec::new();
        let described = Vec::from_iter(
            self.arguments_of(route).into_iter().filter_map(|argument| argument.path.into_iter().next()),
        );
        for (object, base) in self.contrasts_for(route, reader) {
            for owner in object.readers.iter().take(1) {
                let choices = self.choices(owner, reader);
                for (carrier, _) in choices.iter().take(Carrier::KINDS) {
                    let alike = choices.iter().filter(|(other, _)| other.word() == carrier.word());
                    let put = |request| {
                        alike.clone().fold(request, |request, (carrier, name)| carrier.put(request, name, &described))
                    };
                    trials.push(base.varied(carrier.manner(), put));
                }
            }
        }
        // A request that is about an object is judged by what it holds. A list or a count must be compared.
        for base in self.own_bases(route, reader).iter().take(1) {
            for (carrier, name) in
                self.victims_of(reader).into_iter().take(1).flat_map(|victim| self.choices(victim, reader))
            {
                let trial = base.naming(carrier.manner(), name, |request, name| carrier.put(request, name, &described));
                trials.push(if route.is_aimed() || route.is_shared() { trial.uncompared() } else { trial });
            }
        }
        trials
    }

    /// The first of them are one of each kind.
    fn choices(&self, victim: &'p str, reader: &str) -> Vec<(Carrier, &'p str)> {
        let user = self.plan.user_of(victim);
        let tenant =
            self.plan.tenant_of(victim).filter(|tenant| self.plan.tenant_of(reader) != Some(tenant)).unwrap_or(user);
        vec![
            (Carrier::Headers(&TENANT_HEADERS), tenant),
            (Carrier::Arguments(&TENANT_ARGUMENTS), tenant),
            (Carrier::Metadata(&TENANT_ARGUMENTS), tenant),
            (Carrier::Headers(&USER_HEADERS), user),
            (Carrier::Arguments(&USER_ARGUMENTS), user),
        ]
    }
}

impl Carrier {
    const KINDS: usize = 3;

    fn word(self) -> &'static str {
        match self {
            Self::Headers(_) => "a header",
            Self::Arguments(_) => "an argument",
            Self::Metadata(_) => "`_meta`",
        }
    }

    fn manner(self) -> String {
        format!(", by naming a tenant or user in {}", self.word())
    }

    /// Arguments that are `described` have a probe of their own.
    fn put(self, mut request: Request, name: &str, described: &[String]) -> Request {
        let (place, keys) = match self {
            Self::Headers(headers) => {
                request.headers.extend(headers.iter().map(|header| (*header, name.to_owned())));
                return request;
            }
            Self::Arguments(keys) => (request.params.get_mut("arguments"), keys),
            Self::Metadata(keys) => {
                (request.params.as_object_mut().map(|params| params.entry("_meta").or_insert(json!({}))), keys)
            }
        };
        if let Some(Value::Object(fields)) = place {
            for key in keys.iter().filter(|key| !described.iter().any(|known| known == *key)) {
                fields.entry(*key).or_insert(name.into());
            }
        }
        request
    }
}
