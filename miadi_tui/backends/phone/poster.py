"""The account behind a loopback connection, and whether it could have written into an episode itself."""

import os
import pwd
import struct
import sys
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address
from pathlib import Path

from miadi_tui.backends.platform import procfs

End = tuple[str, int | None]
_WRITE, _ENTER = 2, 1
_ACL_USER, _ACL_OWNING_GROUP, _ACL_GROUP = 2, 4, 8


def _plain(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    return getattr(address, "ipv4_mapped", None) or address


def _is(listed: str, end: End) -> bool:
    """The kernel prints an address as 32-bit words in the machine's own byte order."""
    words, _, port = listed.partition(":")
    if int(port, 16) != end[1]:
        return False
    packed = b"".join(
        int(words[at : at + 8], 16).to_bytes(4, sys.byteorder) for at in range(0, len(words), 8)
    )
    return _plain(ip_address(packed)) == _plain(ip_address(end[0]))


def _among_our_processes(client: End, server: End) -> int | None:
    import psutil

    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.uids().effective == os.geteuid() and any(
                (each.laddr, each.raddr) == (client, server) for each in process.net_connections("tcp")
            ):
                return os.geteuid()
    return None


def account(client: End, server: End) -> int | None:
    """None if it cannot be told. Without /proc, only our own account can be."""
    if not procfs.HAS_PROC:
        return _among_our_processes(client, server)
    for table in filter(Path.exists, (Path("/proc/net/tcp"), Path("/proc/net/tcp6"))):
        for row in map(str.split, table.read_text().splitlines()[1:]):
            # A socket that its program has closed has no inode, and is listed as root's.
            if row[9] != "0" and _is(row[1], client) and _is(row[2], server):
                return int(row[7])
    return None


def _groups(uid: int) -> list[int]:
    try:
        user = pwd.getpwuid(uid)
    except KeyError:
        return []
    return os.getgrouplist(user.pw_name, user.pw_gid)


def _acl(folder: Path) -> list[tuple[int, int, int]]:
    """Each entry's tag, rights and id."""
    with suppress(OSError):
        if sys.platform == "linux":
            return list(struct.iter_unpack("<HHI", os.getxattr(folder, "system.posix_acl_access")[4:]))
    return []


def _allows(folder: Path, uid: int, groups: list[int], wanted: int) -> bool:
    facts = folder.stat()
    if facts.st_uid == uid:
        return facts.st_mode >> 6 & wanted == wanted
    mask = facts.st_mode >> 3 & 7
    entries = _acl(folder) or [(_ACL_OWNING_GROUP, mask, 0)]
    granted = [rights for tag, rights, id in entries if (tag, id) == (_ACL_USER, uid)] or [
        rights
        for tag, rights, id in entries
        if (tag == _ACL_GROUP and id in groups) or (tag == _ACL_OWNING_GROUP and facts.st_gid in groups)
    ]
    if not granted:
        return facts.st_mode & wanted == wanted
    return any(rights & mask & wanted == wanted for rights in granted)


def may_write(uid: int, episode: str) -> bool:
    if uid in (0, os.geteuid()):
        return True
    folder, groups = Path(episode).resolve(), _groups(uid)
    reachable = all(_allows(above, uid, groups, _ENTER) for above in folder.parents)
    return reachable and _allows(folder, uid, groups, _WRITE | _ENTER)
