//! A new network namespace has only a loopback interface, and that is down.

use std::io;

use rustix::net::{AddressFamily, RecvFlags, SendFlags, SocketFlags, SocketType, recv, send, socket_with};

/// Loopback is the first interface of every namespace.
const INDEX: u32 = 1;
const HEADER_BYTES: usize = 16;
const REQUEST_BYTES: u32 = 32;

/// By netlink, since the usual `ioctl` cannot be made without `unsafe`. See rtnetlink(7).
pub(super) fn bring_up() -> io::Result<()> {
    let up = libc::IFF_UP.cast_unsigned();
    let mut request = Vec::new();
    // The header: length, type, flags, and no sequence number or port.
    request.extend(REQUEST_BYTES.to_ne_bytes());
    request.extend(libc::RTM_NEWLINK.to_ne_bytes());
    request.extend(((libc::NLM_F_REQUEST | libc::NLM_F_ACK) as u16).to_ne_bytes());
    request.extend([0; 8]);
    // The interface: no family or type, its index, its flags, and which of those to change.
    request.extend([0, INDEX, up, up].into_iter().flat_map(u32::to_ne_bytes));

    let socket = socket_with(AddressFamily::NETLINK, SocketType::RAW, SocketFlags::CLOEXEC, None)?;
    send(&socket, &request, SendFlags::empty())?;
    let mut answer = [0; HEADER_BYTES + 4];
    recv(&socket, &mut answer, RecvFlags::empty())?;
    let [.., a, b, c, d] = answer;
    match i32::from_ne_bytes([a, b, c, d]) {
        0 => Ok(()),
        error => Err(io::Error::from_raw_os_error(-error)),
    }
}
