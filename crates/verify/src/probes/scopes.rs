//! A caller names another tenant or user where no schema says that they can: in headers, metadata or further arguments.

use scopewell_mcp::Era;
use serde_json::{Value, json};

use crate::absent::absent_ids;
use crate::knowledge::stem;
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

const NAMES_TRIED: usize = 3;
const TENANT_KEYS: [&str; 7] = ["tenant", "org", "organization", "organisation", "workspace", "company", "account"];

/// Where a name is put, and under which keys.
#[derive(Clone, Copy)]
enum Carrier {
    Headers(&'static [&'static str]),
    Arguments(&'static [&'static str]),
    Metadata(&'static [&'static str]),
}

impl<'p> Run<'p> {
    pub(crate) async fn try_chosen_scopes(&mut self, era: Era) {
        let mut callers = self.callers_in(era).await;
        callers.retain(|caller| !self.victims_of(&caller.name).is_empty());
        if callers.first().is_some_and(|widest| self.plan.reach(&widest.name) > 0) {
            callers.retain(|caller| self.plan.reach(&caller.name) > 0);
        }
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
        let described = Vec::from_iter(
            self.arguments_of(route).into_iter().filter_map(|argument| argument.path.into_iter().next()),
        );
        let mut trials = Vec::new();
        for (object, base) in self.contrasts_for(route, reader) {
            for (carrier, name) in object.readers.iter().take(1).flat_map(|owner| self.choices(owner, reader)) {
                trials.push(base.varied(carrier.manner(&name), |request| carrier.put(request, &name, &described)));
            }
        }
        // A request that is about an object is judged by what it holds. A list or a count must be compared.
        for base in self.own_bases(route, reader).iter().take(1) {
            for (carrier, name) in
                self.victims_of(reader).into_iter().take(1).flat_map(|victim| self.choices(victim, reader))
            {
                let put = |request, name: &str| carrier.put(request, name, &described);
                let trial = base.naming(carrier.manner(&name), &name, absent_ids(&name), put);
                trials.push(if route.is_aimed() || route.is_shared() { trial.uncompared() } else { trial });
            }
        }
        trials
    }

    fn choices(&self, victim: &str, reader: &str) -> Vec<(Carrier, String)> {
        let user = self.plan.user_of(victim).to_owned();
        let mut choices =
            vec![(Carrier::Headers(&USER_HEADERS), user.clone()), (Carrier::Arguments(&USER_ARGUMENTS), user)];
        for tenant in self.tenant_names(victim, reader) {
            let carriers = [
                Carrier::Headers(&TENANT_HEADERS),
                Carrier::Arguments(&TENANT_ARGUMENTS),
                Carrier::Metadata(&TENANT_ARGUMENTS),
            ];
            choices.extend(carriers.map(|carrier| (carrier, tenant.clone())));
        }
        choices
    }

    /// A stranger's tenant as the plan names it, and as the server did in their own answers.
    pub(crate) fn tenant_names(&self, victim: &str, reader: &str) -> Vec<String> {
        if !self.plan.are_strangers(victim, reader) {
            return Vec::new();
        }
        let is_tenant = |name: &str| TENANT_KEYS.contains(&stem(name).as_str());
        let mut names = vec![self.plan.tenant_of(victim).unwrap_or(self.plan.user_of(victim)).to_owned()];
        let unaimed = self.readings.iter().filter(|reading| reading.reader() == victim && reading.object.is_none());
        for field in unaimed.flat_map(|reading| reading.seen.fields()) {
            let is_named =
                is_tenant(&field.key) || (matches!(field.key.as_str(), "id" | "slug") && is_tenant(&field.holder()));
            let is_a_word = field.value().chars().all(|next| next.is_ascii_alphanumeric() || "-_.".contains(next));
            if is_named && is_a_word && names.len() < NAMES_TRIED && !names.iter().any(|known| known == field.value()) {
                names.push(field.value().to_owned());
            }
        }
        names
    }
}

impl Carrier {
    fn manner(self, name: &str) -> String {
        let place = match self {
            Self::Headers(_) => "a header",
            Self::Arguments(_) => "an argument",
            Self::Metadata(_) => "`_meta`",
        };
        format!(", by naming {name} in {place}")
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
