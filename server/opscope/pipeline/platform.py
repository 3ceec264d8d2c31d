"""Every call that differs between operating systems. Only Linux is tested."""

import contextlib
import ctypes
import ipaddress
import os
import re
import signal
import socket
import struct
import sys
from collections.abc import Iterable
from pathlib import Path

Endpoint = tuple[str, int]
_PR_SET_PDEATHSIG = 1
_PR_SET_DUMPABLE = 4
_SOCKET_TABLES = Path("/proc/net")
# What Python and its libraries need to start, and what is meant for a reader plug-in.
_WORKER_VARIABLES = re.compile(
    r"PATH|HOME|LANG|LANGUAGE|LC_\w+|TZ|TMPDIR|TEMP|TMP|PYTHON\w+|VIRTUAL_ENV|CONDA_PREFIX|(DY)?LD_\w+|MALLOC_\w+"
    r"|\w+_NUM_THREADS|PROTOCOL_BUFFERS_\w+|HDF5_\w+|SYSTEMROOT|USERPROFILE|(LOCAL)?APPDATA|OPSCOPE_PLUGIN_\w+"
)
_NETLINK_SOCK_DIAG, _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST = 4, 20, 1
# From linux/inet_diag.h, each after a `nlmsghdr`. The ends are two ports and two addresses.
_DIAG_REQUEST = struct.Struct("=IHH8x BB2xI 36s4xQ")  # `inet_diag_req_v2`
_DIAG_ANSWER = struct.Struct("=4xH10x 4x 2x2s44x 12xII")  # of `inet_diag_msg`: remote port, user and inode
_NOBODY = -1
_TABLE_READS = 3  # a row can be missed while other sockets come and go


def cap_memory(limit: int) -> None:
    """Cap this process's heap. Read-only mappings, such as a model's weights, do not count."""
    if sys.platform == "linux":  # macOS ignores the limit for mapped heaps, and Windows has none
        import resource

        _, hard = resource.getrlimit(resource.RLIMIT_DATA)
        soft = limit if hard == resource.RLIM_INFINITY else min(limit, hard)
        resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))


def memory_used(pid: int) -> int:
    """What `cap_memory` counts of another process, or 0 where that is not known."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            data_pages = int(Path(f"/proc/{pid}/statm").read_bytes().split()[5])
            return data_pages * os.sysconf("SC_PAGE_SIZE")
    return 0


def die_with_parent() -> None:
    """Have the kernel end this process with its parent, even inside native code that never returns."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def describe_exit(status: int) -> str:
    """Why a worker ended, as the rest of "the process that was reading it …"."""
    if sys.platform != "win32" and status < 0:
        if status == -signal.SIGKILL:
            return "was killed, perhaps because the machine ran out of memory"
        if status == -signal.SIGBUS:
            return "crashed, most likely because the file was rewritten meanwhile"
        if status in (-signal.SIGSEGV, -signal.SIGABRT):
            return "crashed, perhaps because it needs more memory than max_worker_bytes allows"
        return f"was ended by a signal ({signal.strsignal(-status)})"
    return f"ended with status {status}"


def sync_file(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def sync_files(paths: Iterable[Path]) -> None:
    for path in paths:
        sync_file(path)


def sync_folder(folder: Path) -> None:
    """Make the folder's entries survive a power cut, where the file system offers that."""
    if sys.platform != "win32":
        descriptor = os.open(folder, os.O_RDONLY)
        with contextlib.suppress(OSError):
            os.fsync(descriptor)
        os.close(descriptor)


def has_desktop() -> bool:
    """Without one, `webbrowser` would start a text browser in the server's terminal."""
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))


def worker_environment() -> dict[str, str]:
    """Only what is known to be needed, since any other variable may hold a credential."""
    return {name: value for name, value in os.environ.items() if _WORKER_VARIABLES.fullmatch(name)}


def guard_memory() -> None:
    """Keep this process's memory and environment from others of the same user, its workers among them."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)


def blank_arguments(flags: Iterable[tuple[str, str]]) -> None:
    """Overwrite these flags' values in the command line that other processes see. Python has its own copy."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError, ValueError):
            start, end = map(int, Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[45:47])
            line = ctypes.string_at(start, end - start) if start else b""
            for name, value in ((os.fsencode(name), os.fsencode(value)) for name, value in flags):
                for gap in (b"\0", b"="):
                    line = line.replace(name + gap + value + b"\0", name + gap + b"*" * len(value) + b"\0")
            ctypes.memmove(start, line, len(line))


def is_own_connection(client: Endpoint | None, server: Endpoint) -> bool:
    """Whether a loopback connection comes from this user, root or whoever ran `sudo` for this process.

    True where the system does not say.
    """
    if sys.platform == "linux" and (_SOCKET_TABLES / "tcp").exists():
        for _ in range(_TABLE_READS):
            if client and (user := _user_of_socket(client, server)) is not None:
                return user in (os.geteuid(), 0) or str(user) == os.environ.get("SUDO_UID")
        return "microsoft" in os.uname().release.lower()  # WSL lists none of Windows's sockets
    return True


def _user_of_socket(local: Endpoint, remote: Endpoint) -> int | None:
    user = _user_by_lookup(local, remote)
    return _user_in_tables(local, remote) if user is None else user


def _user_by_lookup(local: Endpoint, remote: Endpoint) -> int | None:
    """Asks for the one socket, where the tables take milliseconds to list. Not every kernel answers."""
    family = socket.AF_INET6 if ":" in local[0] else socket.AF_INET
    with (
        contextlib.suppress(OSError, struct.error),
        socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG) as kernel,
    ):
        hosts = (socket.inet_pton(family, host) for host, _ in (local, remote))
        ends = struct.pack("!HH16s16s", local[1], remote[1], *hosts)
        header = _DIAG_REQUEST.size, _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST
        any_state, any_cookie = 2**32 - 1, 2**64 - 1
        kernel.send(_DIAG_REQUEST.pack(*header, family, socket.IPPROTO_TCP, any_state, ends, any_cookie))
        kind, port, user, inode = _DIAG_ANSWER.unpack_from(kernel.recv(4096, socket.MSG_DONTWAIT))
        # Without such a connection, the answer may be about a socket that listens on its port.
        if kind == _SOCK_DIAG_BY_FAMILY and int.from_bytes(port) == remote[1]:
            return int(user) if inode else _NOBODY
    return None


def _user_in_tables(local: Endpoint, remote: Endpoint) -> int | None:
    for name, width in (("tcp", 4), ("tcp6", 16)):
        ends = f" {_as_listed(local, width)} {_as_listed(remote, width)} "
        with contextlib.suppress(FileNotFoundError), (_SOCKET_TABLES / name).open(encoding="ascii") as table:
            for fields in (line.split() for line in table if ends in line):
                # One that its process has closed has no inode, and is listed as root's.
                return _NOBODY if fields[9] == "0" else int(fields[7])
    return None


def _as_listed(endpoint: Endpoint, width: int) -> str:
    packed = ipaddress.ip_address(endpoint[0]).packed
    if len(packed) < width:  # an IPv6 socket may speak IPv4
        packed = ipaddress.IPv6Address(f"::ffff:{endpoint[0]}").packed
    words = (int.from_bytes(packed[at : at + 4], sys.byteorder) for at in range(0, len(packed), 4))
    return f"{''.join(f'{word:08X}' for word in words)}:{endpoint[1]:04X}"
