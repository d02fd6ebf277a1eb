//! Builds a root that holds nothing but a view, and moves into it.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, FileType, Mode, OFlags, ResolveFlags, StatVfsMountFlags, fstat, openat2, statvfs};
use rustix::io::Errno;
use rustix::mount::{
    MountFlags, MountPropagationFlags, MoveMountFlags, OpenTreeFlags, UnmountFlags, mount, mount_bind, mount_change,
    mount_remount, move_mount, open_tree, unmount,
};
use rustix::process::pivot_root;

use super::step::Step;
use super::view::{Kind, View};

pub(super) const DEVICES: [&str; 5] = ["/dev/full", "/dev/null", "/dev/random", "/dev/urandom", "/dev/zero"];
const DEVICE_LINKS: [(&str, &str); 4] = [
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/stdin", "/proc/self/fd/0"),
    ("/dev/stdout", "/proc/self/fd/1"),
    ("/dev/stderr", "/proc/self/fd/2"),
];
/// The new root is built on top of this folder, which always exists and holds nothing that can be granted.
const STAGE: &str = "/proc";
/// These tell of the machine or of the user's keys, although anyone may read them.
const HIDDEN_IN_PROC: [&str; 3] = ["cmdline", "key-users", "keys"];
const INERT: MountFlags = MountFlags::NOSUID.union(MountFlags::NODEV);

/// This process must have a mount namespace of its own.
pub(super) fn enter(view: &View) -> io::Result<()> {
    mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC).step("make its mounts private")?;
    let mount_points = mount_points().step("list the mounts")?;
    mount_memory(Path::new(STAGE)).step("make its root")?;

    for (path, kind) in &view.mounts {
        add(view, path, *kind, &mount_points).step(format!("mount {}", path.display()))?;
    }
    for device in DEVICES.map(Path::new) {
        add_device(device).step(format!("mount {}", device.display()))?;
    }
    let links = view.links.iter().map(|(link, text)| (link.as_path(), text.as_path()));
    for (link, text) in links.chain(DEVICE_LINKS.map(|(link, text)| (Path::new(link), Path::new(text)))) {
        make_parent(&staged(link))
            .and_then(|()| symlink(text, staged(link)))
            .step(format!("link {}", link.display()))?;
    }
    add_proc().step("mount its /proc")?;

    // Only now, since other mounts and links had to be made inside them.
    let empty = view.mounts.iter().filter(|(_, kind)| **kind == Kind::Empty).map(|(path, _)| path.as_path());
    for path in empty.chain([Path::new("/")]) {
        limit(&staged(path), INERT | MountFlags::RDONLY).step(format!("make {} read-only", path.display()))?;
    }
    change_root().step("change its root")
}

fn add(view: &View, path: &Path, kind: Kind, mount_points: &[PathBuf]) -> io::Result<()> {
    let target = staged(path);
    if !kind.is_shared() {
        fs::create_dir_all(&target)?;
        return mount_memory(&target);
    }
    let source = open_exactly(path)?;
    if view.shared_around(path).is_none() {
        make_mount_point(&source, &target)?;
    }
    attach(&source, &target)?;

    // Landlock alone would let an owner change a file's mode and times.
    let flags = if kind == Kind::Read { INERT | MountFlags::RDONLY } else { INERT };
    limit(&target, flags)?;
    for inner in mount_points.iter().filter(|inner| inner.starts_with(path)) {
        match limit(&staged(inner), flags) {
            // It is covered by another mount, or in a folder that this user cannot enter.
            Ok(()) | Err(Errno::NOENT | Errno::INVAL | Errno::ACCESS) => {}
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

/// A device on a read-only mount can be written, but its mode cannot be changed.
fn add_device(device: &Path) -> io::Result<()> {
    let source = open_exactly(device)?;
    let target = staged(device);
    make_mount_point(&source, &target)?;
    attach(&source, &target)?;
    Ok(limit(&target, MountFlags::NOSUID | MountFlags::RDONLY)?)
}

/// Root needs no capability to change the kernel's settings here, or to read the files that are its alone.
fn add_proc() -> io::Result<()> {
    let target = staged(Path::new("/proc"));
    fs::create_dir_all(&target)?;
    mount("proc", &target, "proc", INERT | MountFlags::NOEXEC | MountFlags::RDONLY, None)?;
    for entry in fs::read_dir(&target)? {
        let entry = entry?;
        let metadata = entry.metadata()?;
        let is_public = metadata.permissions().mode() & 0o004 != 0;
        if metadata.is_file() && (!is_public || HIDDEN_IN_PROC.iter().any(|name| entry.file_name() == *name)) {
            mount_bind(staged(Path::new("/dev/null")), entry.path())?;
        }
    }
    Ok(())
}

fn change_root() -> io::Result<()> {
    std::env::set_current_dir(STAGE)?;
    // This stacks the old root on the new one, from where it is then taken away. See pivot_root(2).
    pivot_root(".", ".")?;
    Ok(unmount(".", UnmountFlags::DETACH)?)
}

fn staged(path: &Path) -> PathBuf {
    Path::new(STAGE).join(path.strip_prefix("/").unwrap_or(path))
}

/// The view has real paths, so a link in one was planted after it was checked.
fn open_exactly(path: &Path) -> io::Result<OwnedFd> {
    Ok(openat2(CWD, path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty(), ResolveFlags::NO_SYMLINKS)?)
}

fn make_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

fn make_mount_point(source: &OwnedFd, target: &Path) -> io::Result<()> {
    if FileType::from_raw_mode(fstat(source)?.st_mode).is_dir() {
        return fs::create_dir_all(target);
    }
    make_parent(target)?;
    File::create_new(target).map(drop)
}

fn attach(source: &OwnedFd, target: &Path) -> io::Result<()> {
    let whole = OpenTreeFlags::OPEN_TREE_CLONE | OpenTreeFlags::AT_RECURSIVE;
    let tree = open_tree(source, "", whole | OpenTreeFlags::AT_EMPTY_PATH | OpenTreeFlags::OPEN_TREE_CLOEXEC)?;
    let by_descriptors = MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH | MoveMountFlags::MOVE_MOUNT_T_EMPTY_PATH;
    Ok(move_mount(tree, "", open_exactly(target)?, "", by_descriptors)?)
}

fn mount_memory(target: &Path) -> io::Result<()> {
    Ok(mount("tmpfs", target, "tmpfs", INERT, c"mode=700,size=1g")?)
}

/// Adds to a mount's limits. The kernel refuses a change that would lift one that it came with.
fn limit(target: &Path, mut flags: MountFlags) -> Result<(), Errno> {
    let present = statvfs(target)?.f_flag;
    for (found, kept) in [
        (StatVfsMountFlags::RDONLY, MountFlags::RDONLY),
        (StatVfsMountFlags::NODEV, MountFlags::NODEV),
        (StatVfsMountFlags::NOEXEC, MountFlags::NOEXEC),
    ] {
        if present.contains(found) {
            flags |= kept;
        }
    }
    mount_remount(target, MountFlags::BIND | flags, "")
}

fn mount_points() -> io::Result<Vec<PathBuf>> {
    let table = fs::read("/proc/self/mountinfo")?;
    let lines = table.split(|byte| *byte == b'\n');
    Ok(lines.filter_map(|line| line.split(|byte| *byte == b' ').nth(4)).map(unescape).collect())
}

/// The kernel writes a space, a tab, a line end and a backslash as three octal digits.
fn unescape(mut field: &[u8]) -> PathBuf {
    let mut path = Vec::new();
    loop {
        match field {
            [b'\\', high @ b'0'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', rest @ ..] => {
                path.push((high - b'0') << 6 | (middle - b'0') << 3 | (low - b'0'));
                field = rest;
            }
            [byte, rest @ ..] => {
                path.push(*byte);
                field = rest;
            }
            [] => return OsString::from_vec(path).into(),
        }
    }
}
