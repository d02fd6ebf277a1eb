//! Random sequences of grants, revocations, publishes and reads, against a model that is simple enough to be right.
#![cfg(test)]

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::SignedDuration;
use proptest::test_runner::RngSeed;
use scopewell_gate::{Caller, Incoming};
use scopewell_page::{Edition, Page, Site};
use scopewell_scope::{Audience, KeyLimits, Language, Limit, Role, Tenant, Visibility};
use scopewell_server::{Config, Node};
use scopewell_store::{
    Actor, IssuedKey, KeyRequest, Publication, ReleaseTarget, SecretDigest, Source, Store, StoreOptions, UserAction,
    UserChange,
};
use serde_json::{Value, json};

use proptest::prelude::*;

#[derive(Clone, Debug)]
enum Step {
    CreateKey {
        user: usize,
        is_staff: bool,
        version: Option<usize>,
    },
    Revoke(usize),
    Rotate(usize),
    SetUser {
        user: usize,
        access: ModelUser,
    },
    SignOut(usize),
    Lockdown(bool),
    /// Each page is for everyone (0), members (1) or staff (2).
    Publish {
        version: usize,
        pages: [u8; 2],
        is_draft: bool,
    },
    Rollback(usize),
    Retire(usize, bool),
}

#[derive(Clone, Copy, Debug)]
struct ModelUser {
    is_enabled: bool,
    is_member: bool,
    is_reader: bool,
    is_staff: bool,
}

#[derive(Clone)]
struct ModelKey {
    user: usize,
    is_staff: bool,
    version: Option<usize>,
    is_alive: bool,
}

#[derive(Default)]
struct Model {
    users: BTreeMap<usize, ModelUser>,
    keys: Vec<ModelKey>,
    /// Each version's deployments, the live one last, as the step that published it and its pages.
    versions: [Vec<(usize, [u8; 2])>; 2],
    retired: [bool; 2],
    is_locked_down: bool,
}

impl Model {
    /// The step whose text the reader gets.
    fn read(&self, key: Option<&ModelKey>, version: usize, page: usize) -> Option<usize> {
        let (step, pages) = self.versions[version].last().filter(|_| !self.is_locked_down)?;
        let Some((key, user)) = key.map(|key| (key, self.users[&key.user])) else {
            return (pages[page] == 0).then_some(*step);
        };
        let is_member = user.is_member && user.is_reader;
        let is_admitted = [true, is_member, is_member && user.is_staff && key.is_staff][usize::from(pages[page])];
        (key.is_alive && user.is_enabled && key.version.is_none_or(|own| own == version) && is_admitted)
            .then_some(*step)
    }
}

fn step() -> impl Strategy<Value = Step> {
    let mostly = || prop::bool::weighted(0.8);
    prop_oneof![
        4 => (0..2usize, mostly(), prop::option::weighted(0.3, 0..2usize)).prop_map(|(user, is_staff, version)| Step::CreateKey { user, is_staff, version }),
        1 => (0..6usize).prop_map(Step::Revoke),
        1 => (0..6usize).prop_map(Step::Rotate),
        3 => (0..2usize, [mostly(), mostly(), mostly(), mostly()])
            .prop_map(|(user, [is_enabled, is_member, is_reader, is_staff])| Step::SetUser { user, access: ModelUser { is_enabled, is_member, is_reader, is_staff } }),
        1 => (0..2usize).prop_map(Step::SignOut),
        1 => prop::bool::weighted(0.3).prop_map(Step::Lockdown),
        5 => (0..2usize, [0..3u8, 0..3u8], prop::bool::weighted(0.2)).prop_map(|(version, pages, is_draft)| Step::Publish { version, pages, is_draft }),
        1 => (0..2usize).prop_map(Step::Rollback),
        1 => (0..2usize, any::<bool>()).prop_map(|(version, is_retired)| Step::Retire(version, is_retired)),
    ]
}

fn named<T: std::str::FromStr<Err: std::fmt::Debug>>(name: impl ToString) -> T {
    name.to_string().parse().unwrap()
}

/// Does a step to the store and to the model, which must agree on whether it is possible.
fn apply(number: usize, step: Step, store: &Store, model: &mut Model, issued: &mut Vec<IssuedKey>) {
    let actor = &Actor::new(Tenant::default(), "operator".to_owned(), "test");
    let (project, staff) = (&named("p"), |is_staff: bool| is_staff.then(|| named("staff")).into_iter().collect());
    match step {
        Step::CreateKey { user, is_staff, version } => {
            let limits = KeyLimits {
                groups: staff(is_staff),
                versions: Limit::all_unless_named(version.map(named)),
                ..KeyLimits::default()
            };
            let hour = SignedDuration::from_hours(1);
            let created = store.create_key(
                actor,
                &KeyRequest {
                    user: named(user),
                    client: None,
                    limits,
                    environment: Config::default().environment(),
                    lifetime: hour,
                    rotation_interval: hour,
                },
            );
            let owner = model.users.entry(user).or_insert(ModelUser {
                is_enabled: true,
                is_member: true,
                is_reader: true,
                is_staff,
            });
            assert_eq!(created.is_ok(), owner.is_reader && (owner.is_staff || !is_staff));
            model.keys.extend(created.is_ok().then_some(ModelKey { user, is_staff, version, is_alive: true }));
            issued.extend(created);
        }
        Step::Revoke(key) if key < issued.len() => {
            model.keys[key].is_alive = store.revoke_key(actor, &issued[key].key.id).is_err()
        }
        Step::Rotate(key) if key < issued.len() => {
            let rotated = store.rotate_key(actor, &issued[key].key.id, SignedDuration::ZERO);
            assert_eq!(rotated.is_ok(), model.keys[key].is_alive && model.users[&model.keys[key].user].is_enabled);
            if let Ok(new) = rotated {
                issued.push(new);
                model.keys.push(model.keys[key].clone());
                model.keys[key].is_alive = false;
            }
        }
        Step::SetUser { user, access } if model.users.contains_key(&user) => {
            let (role, projects) = (
                if access.is_reader { Role::Reader } else { Role::Auditor },
                if access.is_member { Limit::All } else { Limit::nothing() },
            );
            store
                .set_user(
                    actor,
                    &named(user),
                    UserChange {
                        role: Some(role),
                        projects: Some(projects),
                        groups: Some(staff(access.is_staff)),
                        follow_issuer: false,
                    },
                )
                .unwrap();
            store
                .act_on_user(
                    actor,
                    &named(user),
                    if access.is_enabled { UserAction::Enable } else { UserAction::Disable },
                )
                .unwrap();
            model.users.insert(user, access);
        }
        Step::SignOut(user) if model.users.contains_key(&user) => {
            store.act_on_user(actor, &named(user), UserAction::SignOut).unwrap();
            model.keys.iter_mut().for_each(|key| key.is_alive &= key.user != user);
        }
        Step::Lockdown(is_on) => model.is_locked_down = store.set_lockdown(actor, true, is_on).map(|_| is_on).unwrap(),
        Step::Publish { version, pages, is_draft } => {
            let audience = |kind: u8| {
                [Audience::Public, Audience::members(), Audience::any_of(staff(true))][usize::from(kind)].clone()
            };
            let written = (0..)
                .zip(pages)
                .map(|(page, kind)| (audience(kind), Page::new(named(page), String::new(), format!("step {number}."))));
            let site = Site {
                editions: vec![Edition {
                    version: named(version),
                    language: Language::english(),
                    pages: written.collect(),
                    kept: Vec::new(),
                    withheld: Default::default(),
                    rules: Vec::new(),
                }],
                ..Site::default()
            };
            let publication = Publication {
                project,
                site: &site,
                visibility: Visibility::Public,
                source: Source::named(b""),
                mirror: false,
                is_draft,
                terms: Default::default(),
                progress: &Default::default(),
            };
            store.publish(actor, &publication).unwrap();
            model.versions[version].extend((!is_draft && !model.retired[version]).then_some((number, pages)));
        }
        Step::Rollback(version)
            if store
                .release(actor, ReleaseTarget::Earlier { project, version: Some(&named(version)) }, None, true)
                .is_ok() =>
        {
            _ = model.versions[version].pop()
        }
        Step::Retire(version, is_retired) if store.set_retired(actor, project, &named(version), is_retired).is_ok() => {
            model.retired[version] = is_retired;
            model.versions[version].clear();
        }
        _ => {}
    }
}

async fn check(steps: Vec<Step>) {
    let folder = tempfile::tempdir().unwrap();
    // The node learns of changes as it would from another process: through the database alone.
    let [store, served] = [(); 2].map(|()| Store::open(folder.path(), StoreOptions::default()).unwrap());
    let mut config = Config::default();
    config.server.rate_limit = named("off");
    let node = Node::start(Arc::new(served), Tenant::default(), &config, None);
    let (mut model, mut issued) = (Model::default(), Vec::new());
    for (number, step) in steps.into_iter().enumerate() {
        apply(number, step, &store, &mut model, &mut issued);
        let holders =
            model.keys.iter().zip(&issued).map(|(key, issued)| {
                (Some(key), Caller::Key { secret: SecretDigest::of(&issued.secret), endpoint: None })
            });
        for (key, caller) in
            holders.chain([(None, Caller::Anonymous { tenant: Tenant::default(), address: [127, 0, 0, 1].into() })])
        {
            for (version, page) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
                let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "get_page", "arguments": {"uri": format!("docs://p/{version}/en/{page}")}}});
                let reply: Value = serde_json::from_str(
                    &node
                        .gate
                        .handle(Incoming::new(caller.clone(), node.main_backend(), request.to_string().as_bytes()))
                        .await
                        .body
                        .unwrap(),
                )
                .unwrap();
                assert_eq!(
                    reply["result"]["structuredContent"]["text"],
                    json!(model.read(key, version, page).map(|step| format!("step {step}."))),
                    "after step {number}"
                );
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(4), max_shrink_iters: 50, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_read_after_every_change_is_what_the_model_allows(steps in prop::collection::vec(step(), 30)) {
        tokio::runtime::Runtime::new().unwrap().block_on(check(steps));
    }
}
