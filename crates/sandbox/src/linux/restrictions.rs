//! What a thread gives up for good, for itself and for all that it starts.

use std::io;
use std::path::Path;

use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError, Scope,
    path_beneath_rules,
};
use rustix::io::Errno;
use rustix::thread::{
    CapabilitySet, CapabilitySets, UnshareFlags, remove_capability_from_bounding_set, set_capabilities,
    set_no_new_privs,
};

use super::mounts::DEVICES;
use super::view::{Kind, View};

/// Linux 5.19's. With an older one, no file could be moved between folders.
const REQUIRED: ABI = ABI::V2;
/// What this adds is also stopped by the namespaces, the read-only mounts or the system call filter.
const WANTED: ABI = ABI::V9;

/// Leaves these namespaces for new ones.
#[expect(deprecated, reason = "it is unsound only with `FILES`, which is never given")]
pub(super) fn unshare(namespaces: UnshareFlags) -> io::Result<()> {
    Ok(rustix::thread::unshare(namespaces.difference(UnshareFlags::FILES))?)
}

/// With an empty bounding set, not even root gets any back by starting a program.
pub(super) fn drop_capabilities() -> io::Result<()> {
    for bit in 0..u64::BITS {
        match remove_capability_from_bounding_set(CapabilitySet::from_bits_retain(1 << bit)) {
            Ok(()) => {}
            // This kernel has no more.
            Err(Errno::INVAL) => break,
            Err(error) => return Err(error.into()),
        }
    }
    let none = CapabilitySet::empty();
    set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?;
    Ok(set_no_new_privs(true)?)
}

/// Holds it to `view` a second time, and forbids it to mount or to trace a process outside.
pub(super) fn restrict_files(view: &View) -> Result<(), RulesetError> {
    let never = AccessFs::MakeChar | AccessFs::MakeBlock | AccessFs::IoctlDev | AccessFs::ResolveUnix;
    let of_kinds = |kinds: [Kind; 2]| {
        view.mounts.iter().filter(move |(_, kind)| kinds.contains(kind)).map(|(path, _)| path.as_path())
    };
    let readable = of_kinds([Kind::Empty, Kind::Read]).chain([Path::new("/proc")]);
    let writable = of_kinds([Kind::Private, Kind::Write]).chain(DEVICES.map(Path::new));
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(REQUIRED))?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(AccessFs::from_all(WANTED))?
        .scope(Scope::from_all(WANTED))?
        .create()?
        .add_rules(path_beneath_rules(["/"], AccessFs::ReadDir))?
        .add_rules(path_beneath_rules(readable, AccessFs::from_read(WANTED)))?
        .add_rules(path_beneath_rules(writable, AccessFs::from_all(WANTED) & !never))?
        .restrict_self()?;
    Ok(())
}

/// Whether this kernel's Landlock keeps a process from the Unix sockets of others, even in a folder that it may read.
pub(super) fn limits_unix_sockets() -> bool {
    Ruleset::default().set_compatibility(CompatLevel::HardRequirement).handle_access(AccessFs::ResolveUnix).is_ok()
}
