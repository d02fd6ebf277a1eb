"""Makes what `escaping_server.py` aims at, so that it touches nothing of the machine's.

With no argument it holds sockets and shared memory, prints where they are, and waits for its input to end.
With a command, it becomes that command, on a new terminal and with `secret.txt` open as descriptor 50.
"""

import ctypes
import fcntl
import json
import os
import socket
import sys
import termios

PR_SET_PTRACER = 0x59616D61
IPC_RMID = 0


def listening(address: str) -> socket.socket:
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(address)
    listener.listen()
    return listener


def hold_targets() -> None:
    libc = ctypes.CDLL(None)
    libc.prctl(PR_SET_PTRACER, ctypes.c_long(-1), 0, 0, 0)
    segment = libc.shmget(0, 4096, 0o600)
    libc.shmat(segment, None, 0)
    # It lasts until this process ends.
    libc.shmctl(segment, IPC_RMID, None)
    with (
        listening("docs/stream.sock"),
        listening(f"\0{os.getcwd()}"),
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as datagrams,
        socket.create_server(("127.0.0.1", 0)) as tcp,
    ):
        datagrams.bind("docs/datagram.sock")
        targets = {"pid": os.getpid(), "segment": segment, "abstract": f"@{os.getcwd()}", "port": tcp.getsockname()[1]}
        os.write(1, json.dumps({name: str(value) for name, value in targets.items()}).encode())
        sys.stdin.read()


def become(command: list[str]) -> None:
    os.setsid()
    controller, terminal = os.openpty()
    os.set_inheritable(controller, True)
    fcntl.ioctl(terminal, termios.TIOCSCTTY, 0)
    os.dup2(terminal, 2)
    os.dup2(os.open("secret.txt", os.O_RDONLY), 50)
    os.execvp(command[0], command)


if sys.argv[1:]:
    become(sys.argv[1:])
else:
    hold_targets()
