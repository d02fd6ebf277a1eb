//! One guarded server, with its lock file and its policy.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use scopewell_catalogue::{Catalogue, Lock, Source};
use scopewell_gate::{Decision, Exchange, Failure, Gate};
use scopewell_identity::{IssuerConfig, Token};
use scopewell_mcp::Query;
use scopewell_policy::{Judge, Permit, Pinned, Principal, schema_warnings};
use scopewell_problem::Problem;
use scopewell_scope::{Grant, Permission, Project, Tenant};
use scopewell_store::{Store, StoreError};
use tokio::sync::oneshot;
use tokio::task::block_in_place;

use crate::config::UpstreamConfig;
use crate::exposure::ExposureRecord;
use crate::files::files_of;
use crate::links::Links;
use crate::policy::Policy;
use crate::results::permit;

static NO_SCOPES: BTreeSet<String> = BTreeSet::new();

pub(crate) struct Upstream {
    pub(crate) name: Project,
    pub(crate) config: Arc<UpstreamConfig>,
    pub(crate) tenants: BTreeSet<Tenant>,
    pub(crate) links: Links,
    /// Calls that wait on this node for a modern client's next request, by the nonce of its state.
    pub(crate) parked: Mutex<HashMap<String, oneshot::Sender<Exchange>>>,
    lock_file: Mutex<(Stamp, Option<Arc<Pinned>>)>,
    /// The digest of the lock file that it stands in for, and what an admin has approved since.
    approved: Mutex<Option<(String, Arc<Pinned>)>>,
    /// It takes the place of the one in `config`.
    policy: Mutex<Arc<Policy>>,
    pub(crate) exposure: ExposureRecord,
}

/// What tells one state of a file from the next.
type Stamp = Option<(u64, u64, i64, i64)>;

impl Upstream {
    /// Reads its lock file, and adds to `warnings` the rules that can never match. The server is not contacted.
    pub(crate) fn open(
        name: &Project,
        config: &UpstreamConfig,
        issuers: &[IssuerConfig],
        home: &Tenant,
        warnings: &mut Vec<String>,
    ) -> Result<Self, Problem> {
        let wrong = |cause: &dyn std::fmt::Display| {
            Problem::new(
                format!("the upstream {name} is wrong: {cause}"),
                "correct that; docs/guard.md lists every key",
            )
        };
        if let Some(fault) = config.fault(issuers) {
            return Err(wrong(&fault));
        }
        let stamp = stamp_of(&config.lock);
        let pinned = read_lock(&config.lock)?;
        let policy = Policy::of(config);
        let of_policy = policy.warnings(&pinned, !issuers.is_empty(), config.url.is_some());
        warnings.extend(of_policy.iter().chain(&schema_warnings(&pinned)).map(|fault| format!("{name}: {fault}")));
        for (capability, is_on) in [("sampling", config.sampling.is_some()), ("roots", config.roots)] {
            if is_on && !pinned.catalogue.offered.contains(capability) {
                warnings.push(format!(
                    "{name}: an older server cannot use {capability} until it is pinned with `--offer {capability}`"
                ));
            }
        }
        let config = Arc::new(config.clone());
        Ok(Self {
            name: name.clone(),
            tenants: if config.tenants.is_empty() { [home.clone()].into() } else { config.tenants.clone() },
            links: Links::new(name, &config).map_err(|cause| wrong(&cause))?,
            parked: Mutex::default(),
            approved: Mutex::default(),
            lock_file: Mutex::new((stamp, Some(pinned))),
            policy: Mutex::new(Arc::new(policy)),
            exposure: ExposureRecord::default(),
            config,
        })
    }

    /// The caller, unless they may not use this server at all. Then they are not told that it exists, not even by the
    /// kind of error.
    pub(crate) fn principal<'a>(&self, decision: &'a Decision<'_>) -> Result<Principal<'a>, Failure> {
        let token: Option<&Token> = decision.token().map(|token| &**token);
        let has_credential = self.links.supplies().credential.as_ref().is_none_or(|credential| credential.suits(token));
        if !has_credential || !self.tenants.contains(decision.grant.tenant()) {
            return Err(Failure::NoSuchRoute);
        }
        let user = decision.event.user.as_deref().unwrap_or_default();
        let scopes = token.map_or(&NO_SCOPES, |token| &token.scopes);
        Principal::new(decision.grant, &self.name, user, scopes).ok_or(Failure::NoSuchRoute)
    }

    /// Applies the policy to the caller. With no `live` catalogue, the server is taken to be as it was pinned.
    pub(crate) fn judge<T>(
        &self,
        decision: &mut Decision<'_>,
        live: Option<&Catalogue>,
        act: impl FnOnce(Judge<'_>) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let pinned = self.pinned()?;
        decision.event.deployment = Some(pinned.digest.clone());
        let principal = self.principal(decision)?;
        let policy = self.policy();
        let files = files_of(&self.config);
        let live = live.unwrap_or(&pinned.catalogue);
        act(Judge { rules: &policy.allow, denials: &policy.deny, pinned: &pinned, live, principal, files })
    }

    /// Judges a request, and puts the arguments that its rule names in the log whether or not it is allowed.
    pub(crate) fn judge_request(
        &self,
        decision: &mut Decision<'_>,
        live: Option<&Catalogue>,
        query: &Query,
    ) -> Result<Permit, Failure> {
        let (judged, logged) = self.judge(decision, live, |judge| {
            let judged = permit(judge, query);
            let logged = judge.logged_arguments(query, judged.as_ref().ok());
            Ok((judged, logged))
        })?;
        decision.event.arguments = logged;
        judged
    }

    /// The policy that is in force now.
    pub(crate) fn policy(&self) -> Arc<Policy> {
        Arc::clone(&self.policy.lock())
    }

    /// From the next decision on, in open streams and calls in flight too.
    pub(crate) fn replace_policy(&self, policy: Policy) {
        *self.policy.lock() = Arc::new(policy);
    }

    /// What is approved now.
    pub(crate) fn pinned(&self) -> Result<Arc<Pinned>, Failure> {
        Ok(self.or_approved(self.in_lock_file()?))
    }

    /// What was approved when the lock file was last looked at, as every decision does. It is for what a request does
    /// around its decisions.
    pub(crate) fn pinned_lately(&self) -> Result<Arc<Pinned>, Failure> {
        let known = self.lock_file.lock().1.clone();
        known.map_or_else(|| self.pinned(), |in_file| Ok(self.or_approved(in_file)))
    }

    fn or_approved(&self, in_file: Arc<Pinned>) -> Arc<Pinned> {
        match &*self.approved.lock() {
            Some((replaced, approved)) if *replaced == in_file.digest => Arc::clone(approved),
            _ => in_file,
        }
    }

    /// Until this succeeds, what was approved on another node stays withheld here.
    pub(crate) fn take_up_approval(&self, store: &Store) -> Result<(), StoreError> {
        let (Ok(in_file), Ok(known)) = (self.in_lock_file(), self.pinned()) else { return Ok(()) };
        let approved = match block_in_place(|| store.approval(&self.name, &in_file.digest, &known.digest))? {
            Some(approval) if approval.digest == known.digest => return Ok(()),
            Some(approval) => Some(Catalogue::parse(&approval.lock).map_err(StoreError::Damaged)?),
            None => None,
        };
        *self.approved.lock() = approved.map(|catalogue| (in_file.digest.clone(), Arc::new(Pinned::new(catalogue))));
        Ok(())
    }

    /// As the lock file is now, so that pinning again needs no restart.
    pub(crate) fn in_lock_file(&self) -> Result<Arc<Pinned>, Failure> {
        let stamp = stamp_of(&self.config.lock);
        let mut read = self.lock_file.lock();
        if read.0 != stamp {
            let pinned = block_in_place(|| read_lock(&self.config.lock));
            *read = (stamp, pinned.inspect_err(|cause| tracing::error!("{} is refused: {cause}", self.name)).ok());
        }
        read.1.clone().ok_or_else(|| Failure::Upstream("lock file", "its lock file cannot be read".to_owned()))
    }

    /// The command or URL that its lock file records.
    pub(crate) fn pinned_source(&self) -> Option<Source> {
        Lock::read(&self.config.lock).ok()?.source
    }

    /// This withholds nothing: the operator wrote both, and a lock is often pinned with other paths than it is used with.
    pub(crate) fn source_difference(&self) -> Option<String> {
        let pinned = self.pinned_source()?;
        let source = self.config.address().source();
        (source != pinned).then(|| format!("it was pinned as `{pinned}`, and is now `{source}`"))
    }

    /// Ends the connections of users who have lost access to this server, wherever that was done.
    pub(crate) fn dismiss_lapsed_users(&self, gate: &Gate) {
        let mut by_tenant = BTreeMap::<Tenant, Vec<_>>::new();
        for (holder, credentials) in self.links.users() {
            by_tenant.entry(holder.0.clone()).or_default().push((holder, credentials));
        }
        for (tenant, users) in by_tenant {
            let holders: Vec<_> = users.iter().flat_map(|(_, credentials)| credentials.holders()).collect();
            // Nothing is forwarded while the database is away, and this is tried again soon.
            let Ok(snapshot) = block_in_place(|| gate.store.snapshot_for(&tenant, &holders)) else { continue };
            for (holder, credentials) in users {
                let user = holder.1.as_deref().unwrap_or_default();
                let grants = credentials.grants(&snapshot.state, &gate.environment);
                if !grants.iter().any(|(grant, token)| self.has_use_for(grant, user, *token)) {
                    self.links.dismiss(&holder, &credentials);
                }
            }
        }
    }

    /// An admin needs no rule to see what a server offers.
    fn has_use_for(&self, grant: &Grant, user: &str, token: Option<&Token>) -> bool {
        let principal = Principal::new(grant, &self.name, user, token.map_or(&NO_SCOPES, |token| &token.scopes));
        grant.may(Permission::Manage)
            || principal.is_some_and(|principal| self.policy().allow.iter().any(|rule| rule.is_for(&principal)))
    }

    /// Closes idle connections, and checks the others in the background.
    pub(crate) fn tend(&self) {
        self.policy().forget_idle_users();
        self.links.tend(self.pinned().ok().as_ref());
    }
}

fn stamp_of(file: &Path) -> Stamp {
    file.metadata().ok().map(|found| (found.ino(), found.len(), found.ctime(), found.ctime_nsec()))
}

fn read_lock(file: &Path) -> Result<Arc<Pinned>, Problem> {
    match Catalogue::read(file) {
        Ok((catalogue, _)) => Ok(Arc::new(Pinned::new(catalogue))),
        Err(cause) => Err(Problem::new(cause, "approve the server's catalogue with `scopewell pin`")),
    }
}
