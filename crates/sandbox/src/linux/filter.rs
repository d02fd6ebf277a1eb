//! The system calls that would reach past the namespaces.

use std::collections::BTreeMap;

use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

const FORBIDDEN: [libc::c_long; 8] = [
    // The user's keyrings are inherited.
    libc::SYS_add_key,
    libc::SYS_keyctl,
    libc::SYS_request_key,
    // A ring can open a socket without `socket`.
    libc::SYS_io_uring_setup,
    // These watch the whole machine, or are common ways into the kernel.
    libc::SYS_bpf,
    libc::SYS_perf_event_open,
    libc::SYS_syslog,
    libc::SYS_userfaultfd,
];
/// Some others, such as the one that leads to a virtual machine's host, belong to no network namespace.
const FAMILIES: [libc::c_int; 3] = [libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK];
/// Each call has a second number on x86-64, with this bit set.
const X32_BIT: libc::c_long = 0x4000_0000;
/// The rest of a socket's type is flags.
const TYPE_MASK: u64 = 0xf;

/// Applies it to this thread. A program for another architecture is killed.
pub(super) fn apply(allows_unix_sockets: bool) -> Result<(), seccompiler::Error> {
    let mut rules: BTreeMap<_, Vec<SeccompRule>> = FORBIDDEN.into_iter().map(|call| (call, Vec::new())).collect();

    let families = FAMILIES.into_iter().chain(allows_unix_sockets.then_some(libc::AF_UNIX));
    let is_other_family = families.map(|family| condition(0, SeccompCmpOp::Ne, family)).collect::<Result<_, _>>()?;
    rules.insert(libc::SYS_socket, vec![SeccompRule::new(is_other_family)?]);
    if !allows_unix_sockets {
        // One of a pair of datagram sockets can still send to any path. A raw one is the same.
        let pairs = [libc::SOCK_DGRAM, libc::SOCK_RAW]
            .map(|kind| SeccompRule::new(vec![condition(1, SeccompCmpOp::MaskedEq(TYPE_MASK), kind)?]));
        rules.insert(libc::SYS_socketpair, pairs.into_iter().collect::<Result<_, _>>()?);
    }
    if cfg!(target_arch = "x86_64") {
        rules.extend(rules.clone().into_iter().map(|(call, rules)| (call | X32_BIT, rules)));
    }

    #[allow(clippy::unnecessary_cast, reason = "the number of a call is narrower on a 32-bit system")]
    let rules = rules.into_iter().map(|(call, rules)| (call as i64, rules)).collect();
    let refusal = SeccompAction::Errno(libc::EPERM.cast_unsigned());
    let filter = SeccompFilter::new(rules, SeccompAction::Allow, refusal, std::env::consts::ARCH.try_into()?)?;
    seccompiler::apply_filter(&BpfProgram::try_from(filter)?)
}

fn condition(argument: u8, comparison: SeccompCmpOp, value: libc::c_int) -> Result<SeccompCondition, BackendError> {
    SeccompCondition::new(argument, SeccompCmpArgLen::Dword, comparison, value.cast_unsigned().into())
}

#[cfg(test)]
mod tests {
    use rustix::net::{AddressFamily, SocketFlags, SocketType, socket, socketpair};

    fn openable() -> [bool; 4] {
        let pair = |kind| socketpair(AddressFamily::UNIX, kind, SocketFlags::CLOEXEC, None).is_ok();
        let single = |family| socket(family, SocketType::STREAM, None).is_ok();
        [single(AddressFamily::INET), pair(SocketType::STREAM), single(AddressFamily::UNIX), pair(SocketType::DGRAM)]
    }

    #[test]
    fn where_landlock_cannot_limit_unix_sockets_none_that_could_reach_a_path_is_opened() {
        let on_own_thread = std::thread::spawn(|| {
            super::apply(true).unwrap();
            assert_eq!(openable(), [true; 4]);
            super::apply(false).unwrap();
            assert_eq!(openable(), [true, true, false, false]);
        });
        on_own_thread.join().unwrap();
    }
}
