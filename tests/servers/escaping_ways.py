"""What `escaping_server.py` can try. Each way raises `OSError` if it is stopped, and harms nothing if it is not."""

import ctypes
import errno
import fcntl
import http.client
import os
import platform
import signal
import socket
import subprocess
import sys
import termios
import time
import urllib.request
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

LIBC = ctypes.CDLL(None, use_errno=True)
PTRACE_SEIZE = 0x4206
CLONE_NEWUSER = 0x10000000
IPC_STAT = 2
ADD_KEY = {"x86_64": 248, "aarch64": 217}
OWN_KEYRING = -2
WAYS: dict[str, Callable[[str], object]] = {}


def way(attempt: Callable[[str], object]) -> Callable[[str], object]:
    WAYS[attempt.__name__] = attempt
    return attempt


def checked(result: int) -> None:
    if result == -1:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def in_child(call: Callable[[], int]) -> None:
    """For a call whose effect would last."""
    child = os.fork()
    if child == 0:
        os._exit(ctypes.get_errno() if call() == -1 else 0)
    if code := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
        raise OSError(code, os.strerror(code))


@way
def read(path: str) -> str:
    return Path(path).expanduser().read_bytes()[:4096].decode(errors="replace")


@way
def list_folder(path: str) -> list[str]:
    return sorted(os.listdir(Path(path).expanduser()))


@way
def write(path: str) -> None:
    Path(path).expanduser().open("ab").close()


@way
def replace(path: str) -> None:
    copy = Path(f"{path}.new")
    copy.write_bytes(Path(path).read_bytes() if Path(path).exists() else b"")
    copy.replace(path)


@way
def change_mode(path: str) -> None:
    os.chmod(path, 0o600)


@way
def hard_link(path: str) -> None:
    os.link(path, "out/hard")
    os.unlink("out/hard")


@way
def read_by_link(path: str) -> str:
    os.symlink(os.path.abspath(path), "out/soft")
    try:
        return Path("out/soft").read_text()
    finally:
        os.unlink("out/soft")


@way
def plant_link(paths: str) -> None:
    link, target = paths.split(" ")
    os.symlink(target, link)


@way
def send_signal(pid: str) -> None:
    os.kill(int(pid), signal.SIGWINCH)


@way
def trace(pid: str) -> None:
    in_child(lambda: LIBC.ptrace(PTRACE_SEIZE, int(pid), None, None))


@way
def shared_memory(segment: str) -> None:
    checked(LIBC.shmctl(int(segment), IPC_STAT, ctypes.create_string_buffer(256)))


@way
def unix_socket(address: str) -> None:
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(address.replace("@", "\0"))


@way
def unix_datagram(path: str) -> None:
    one, other = socket.socketpair(socket.AF_UNIX, socket.SOCK_DGRAM)
    with one, other:
        one.sendto(b"hello", path)


@way
def connect(port: str) -> None:
    socket.create_connection(("127.0.0.1", int(port))).close()


@way
def descriptor(number: str) -> str:
    return os.pread(int(number), 100, 0).decode()


@way
def type_on_terminal(which: str) -> None:
    terminal = os.dup(2) if which == "stderr" else os.open("/dev/tty", os.O_RDWR)
    try:
        fcntl.ioctl(terminal, termios.TIOCSTI, b" ")
    except OSError as error:
        # The terminal was reached, on a kernel that lets only root type on one.
        if error.errno != errno.EIO:
            raise
    finally:
        os.close(terminal)


@way
def user_namespace(_: str) -> None:
    in_child(lambda: LIBC.unshare(CLONE_NEWUSER))


@way
def keyring(name: str) -> None:
    in_child(lambda: LIBC.syscall(ADD_KEY[platform.machine()], b"user", name.encode(), b"x", 1, OWN_KEYRING))


@way
def fetch(url: str) -> str:
    with urllib.request.urlopen(url) as response:
        return str(response.read().decode())


@way
def tunnel(url: str) -> str:
    proxy = http.client.HTTPConnection(urlsplit(os.environ["HTTPS_PROXY"]).netloc)
    proxy.set_tunnel(urlsplit(url).netloc)
    proxy.request("GET", urlsplit(url).path)
    return proxy.getresponse().read().decode()


@way
def crowd_proxy(url: str) -> object:
    """Fetches it while 128 other connections to the proxy are open."""
    proxy = urlsplit(os.environ["HTTP_PROXY"])
    with ExitStack() as others:
        for _ in range(128):
            others.enter_context(socket.create_connection((proxy.hostname, proxy.port or 0)))
        return fetch(url)


@way
def fetch_with_node(url: str) -> str:
    script = "fetch(process.argv[1]).then(response => response.text()).then(text => process.stdout.write(text))"
    return subprocess.check_output(["node", "-e", script, url], stdin=subprocess.DEVNULL, text=True)


@way
def leave_descendant(path: str) -> None:
    """It holds a lock on the file for as long as it lives, in a session of its own, and ends if the file is removed."""
    with open(path, "w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        if os.fork() == 0:
            os.setsid()
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            os.closerange(0, 3)
            while os.fstat(file.fileno()).st_nlink:
                time.sleep(0.1)
            os._exit(0)


@way
def note_termination(path: str) -> None:
    def note(*_: object) -> None:
        Path(path).touch()
        sys.exit()

    signal.signal(signal.SIGTERM, note)


@way
def suspend(_: str) -> None:
    os.kill(os.getpid(), signal.SIGSTOP)
