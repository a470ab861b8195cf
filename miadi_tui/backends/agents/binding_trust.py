"""Whether other accounts can write the binding lines, and what this account's own files say of a run."""

import grp
import os
import pwd
import stat
from pathlib import PurePath

from miadi_tui.backends.agents import capture_paths
from miadi_tui.backends.agents.bindings import Bindings, Run


def _has_strangers(path: PurePath, group: int) -> bool:
    """Whether the group bits speak for anyone else. Many systems give each user a group of their own."""
    try:
        if hasattr(os, "listxattr") and "system.posix_acl_access" in os.listxattr(path):
            return True
        name, members = (found := grp.getgrgid(group)).gr_name, found.gr_mem
        user = pwd.getpwuid(os.getuid()).pw_name
    except (KeyError, OSError):
        return True
    return name not in (user, "root") or bool(set(members) - {user})


def _exposed(path: PurePath) -> bool:
    writable = False
    for each in (*reversed(path.parents), path):
        try:
            facts, link = os.stat(each), os.lstat(each)
        except OSError:
            return writable  # anyone could make it
        mode = facts.st_mode
        granted = mode | (mode >> 3 if _has_strangers(each, facts.st_gid) else 0)
        writable = bool(granted & stat.S_IWOTH)
        guarded = stat.S_ISDIR(mode) and mode & stat.S_ISVTX  # as /tmp is
        if {facts.st_uid, link.st_uid} - {0, os.getuid()} or (writable and not guarded):
            return True
        if not granted & stat.S_IXOTH:  # nobody else gets below here
            return False
    return False


def lines_are_shared() -> bool:
    """Whether another account can write the bindings file, or a folder on the way to it."""
    path = capture_paths.bindings_path()
    return any(_exposed(PurePath(each)) for each in {os.path.abspath(path), os.path.realpath(path)})


def _launch(run: Run) -> tuple[object, ...]:
    return run.agent, run.cwd, run.argv, run.alias, run.config, run.transcript, run.provider


def vouched_for(run: Run) -> bool:
    return _launch(run) in map(_launch, Bindings().read(capture_paths.own_launches(run.session_id)))
