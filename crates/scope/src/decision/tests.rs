use super::*;
use crate::{AccessState, Audience, KeyLimits, Library, Limit, Placement, Role, UserAccess};

fn parse<T: std::str::FromStr<Err: std::fmt::Debug>>(text: &str) -> T {
    text.parse().unwrap()
}

/// A library of the project `shop`, from `version language audience` rows.
fn library(rows: &[&str]) -> Library {
    let mut shelf = Shelf::default();
    for (number, row) in rows.iter().enumerate() {
        let [version, language, audience] = row.split(' ').collect::<Vec<_>>()[..] else { panic!("{row}") };
        let audience = match audience {
            "public" => Audience::Public,
            "members" => Audience::members(),
            group => Audience::any_of([parse(group)].into()),
        };
        let empty =
            || Deployment { id: DeploymentId(version.into()), languages: BTreeMap::new(), ranks: BTreeMap::new() };
        let deployment = shelf.deployments.entry(parse(version)).or_insert_with(empty);
        let placement = Placement { audience, shard: ShardId([number as u8; 32]) };
        deployment.languages.entry(parse(language)).or_default().push(placement);
    }
    Library { shelves: [(parse("shop"), shelf)].into() }
}

#[expect(clippy::disallowed_methods, reason = "these tests have no store")]
fn grant_of(limits: &KeyLimits, user: &UserAccess, library: &Library) -> Grant {
    let state = AccessState::new(Tenant::default(), None, library.clone(), Vec::new(), Vec::new(), [].into());
    state.limited_grant(limits.clone(), user)
}

fn key(limits: &KeyLimits, library: &Library) -> Grant {
    grant_of(limits, &limits.as_user_access(), library)
}

fn staff() -> KeyLimits {
    KeyLimits { groups: [parse("staff")].into(), ..KeyLimits::default() }
}

/// The chosen version and language, and the rows whose shards were opened.
fn chosen(grant: &Grant, selector: &Selector) -> Result<String, Miss> {
    let selections = grant.authorize(Tool::SearchPages).unwrap().select(selector, None)?;
    let describe = |Selection { scope, .. }: &Selection| {
        let rows: Vec<_> = scope.tickets().map(|ticket| ticket.shard().0[0]).collect();
        format!("{} {} {rows:?}", scope.version(), scope.language())
    };
    Ok(selections.iter().map(describe).collect())
}

#[test]
fn a_scope_holds_only_the_shards_of_the_readers_audiences() {
    let library = library(&["v1 en public", "v1 en members", "v1 en staff", "v1 en finance"]);
    let opened = |limits: &KeyLimits| chosen(&key(limits, &library), &Selector::default()).unwrap();
    assert_eq!(opened(&staff()), "v1 en [0, 1, 2]");
    assert_eq!(opened(&KeyLimits::default()), "v1 en [0, 1]");
    assert_eq!(opened(&KeyLimits { role: Role::Auditor, ..staff() }), "v1 en [0]");
}

#[test]
fn a_key_loses_what_its_user_loses() {
    let library = library(&["v1 en public", "v1 en members", "v1 en staff"]);
    let opened = |user| chosen(&grant_of(&staff(), &user, &library), &Selector::default());
    let user = staff().as_user_access();
    assert_eq!(opened(user.clone()).unwrap(), "v1 en [0, 1, 2]");
    assert_eq!(opened(UserAccess { groups: [].into(), ..user.clone() }).unwrap(), "v1 en [0, 1]");
    assert_eq!(opened(UserAccess { projects: Limit::nothing(), ..user }).unwrap(), "v1 en [0]");
}

#[test]
fn defaults_choose_among_what_the_reader_has() {
    let mut library =
        library(&["1.9 en members", "1.20 ar members", "1.20 en staff", "2.0 en staff", "next en members"]);
    assert_eq!(chosen(&key(&staff(), &library), &Selector::default()).unwrap(), "2.0 en [3]");
    assert_eq!(chosen(&key(&KeyLimits::default(), &library), &Selector::default()).unwrap(), "1.20 ar [1]");

    library.shelves.get_mut(&parse("shop")).unwrap().default_version = Some(parse("1.9"));
    assert_eq!(chosen(&key(&staff(), &library), &Selector::default()).unwrap(), "1.9 en [0]");
}

#[test]
fn what_is_named_is_never_swapped_and_the_miss_lists_only_what_the_reader_has() {
    let library = library(&["v1 ar members", "v2 en members", "v2 ar staff", "v3 en staff"]);
    let member = key(&KeyLimits::default(), &library);
    let version = |name| Selector { version: Some(parse(name)), ..Selector::default() };
    assert_eq!(chosen(&member, &version("v1")).unwrap(), "v1 ar [0]");
    assert_eq!(
        chosen(&member, &version("v3")),
        Err(Miss::Version { available: vec![(parse("shop"), vec![parse("v2"), parse("v1")])] })
    );
    assert_eq!(
        chosen(&member, &Selector { language: Some(parse("ar")), ..Selector::default() }),
        Err(Miss::Language {
            available: vec![(parse("shop"), parse("v2"), vec![parse("en")])],
            elsewhere: vec![(parse("shop"), parse("v1"))],
        })
    );
}

#[test]
fn a_keys_limits_bind_public_pages_too() {
    let library = library(&["v1 en public", "v1 ar public", "v2 ar public"]);
    let limits = KeyLimits {
        versions: Limit::all_unless_named([parse("v1")]),
        languages: Limit::all_unless_named([parse("ar")]),
        tools: Limit::all_unless_named([Tool::GetPage]),
        ..KeyLimits::default()
    };
    let grant = key(&limits, &library);
    let access = grant.authorize(Tool::GetPage).unwrap();
    assert!(access.scope_of(&parse("docs://shop/v1/ar/a")).is_some());
    assert!(access.scope_of(&parse("docs://shop/v1/en/a")).is_none());
    assert!(access.scope_of(&parse("docs://shop/v2/ar/a")).is_none());
    assert!(grant.authorize(Tool::SearchPages).is_none());
}
