"""Fetching: shared by every process on this account, and mindful of what upstream has purged."""

import os
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from hashlib import sha256
from typing import NamedTuple
from zlib import crc32

from miadi_tui.backends.platform import files, places
from miadi_tui.backends.platform.git import MARK, Refused, Repo, Upstream, commits, log, run, text
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.store import Document

FETCH_SECONDS = 30
_QUIETLY = ("--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules")
_NO_NEGOTIATION = ("-c", "fetch.negotiationAlgorithm=noop")  # or the remote assumes that we have them


class Fetched(NamedTuple):
    tried: float = 0
    succeeded: float = 0
    error: str = ""


def digest(mark: str) -> str:
    """What was purged is remembered without its words."""
    return sha256(mark.encode()).hexdigest()[:16]


def _upstream_key(repo: Repo, tracked: Upstream) -> str:
    name = crc32(os.fsencode(f"{repo.common_dir}\0{tracked.ref}"))
    return f"{name:08x}"


def note_dropped(repo: Repo, tracked: Upstream, earlier: Sequence[str], tip: str) -> set[str]:
    """Remember what upstream held at its `earlier` tips and has lost. Returns every digest so far.

    The tip that we saw last is one of them: reflogs expire, and can be turned off.
    """
    record = Document(places.state("git", "dropped", f"{_upstream_key(repo, tracked)}.json"))
    seen = record.read().get("tip", "")
    lost = {*map(digest, log(repo, MARK, [each for each in (*earlier, seen) if each and each != tip], tip))}
    if lost or seen != tip:
        with record.edit() as content:
            content["tip"] = tip
            content["commits"] = sorted(lost.union(content.get("commits", ())))
    return {*record.read().get("commits", ())}


def _fetch_record(repo: Repo, tracked: Upstream) -> Document:
    return Document(places.cache("fetches", f"{_upstream_key(repo, tracked)}.json"))


def _update(repo: Repo, tracked: Upstream) -> None:
    """Unforced at first, so that a rewrite is noticed."""
    command = ("fetch", *_QUIETLY, "--refmap=", "--", tracked.remote)
    refspec, before = f"{tracked.branch}:{tracked.ref}", []
    try:
        run(repo.root, *command, refspec, timeout=FETCH_SECONDS)
    except Refused as refusal:
        if "(non-fast-forward)" not in refusal.cause:
            raise
        before = commits(repo, tracked.ref)
        run(repo.root, *command, f"+{refspec}", timeout=FETCH_SECONDS)
    note_dropped(repo, tracked, before, *commits(repo, tracked.ref))


def last_fetch(repo: Repo, tracked: Upstream) -> Fetched:
    try:
        return Fetched(**_fetch_record(repo, tracked).read())
    except (Problem, OSError, TypeError):  # only a cache
        return Fetched()


def fetch(repo: Repo, tracked: Upstream, fresher_than: float = 0) -> Fetched:
    """Update the upstream ref, never the work tree. Every process on this account shares the result.

    Nothing is fetched if an attempt ended less than `fresher_than` seconds ago, or while we waited.
    """
    asked, record = time.time(), _fetch_record(repo, tracked)
    with ExitStack() as turn:
        with suppress(files.Busy):  # the lock only spares the remote; git guards its own refs
            turn.enter_context(files.Lock(places.lock(record.path), wait=2 * FETCH_SECONDS))
        last = last_fetch(repo, tracked)
        if asked - fresher_than < last.tried <= time.time():
            return last
        try:
            _update(repo, tracked)
            outcome = Fetched(now := time.time(), now)
        except Refused as refusal:
            outcome = Fetched(time.time(), last.succeeded, refusal.cause)
        record.write(outcome._asdict(), sync=False)
        return outcome


def download(repo: Repo, tracked: Upstream, object_ids: Sequence[str]) -> None:
    """Get objects that a partial clone lacks, in one request."""
    wanted = "".join(f"{object_id}\n" for object_id in object_ids).encode()
    # `--filter` would turn an ordinary clone into a partial one.
    if text(repo.root, "config", "--default=", "--get", f"remote.{tracked.remote}.partialclonefilter"):
        only = ("--quiet", "--filter=blob:none", "--stdin", "--", tracked.remote)
        run(repo.root, *_NO_NEGOTIATION, "fetch", *_QUIETLY, *only, input=wanted, timeout=FETCH_SECONDS)
    else:
        raise Refused(f"object {object_ids[0][:12]} is missing from this clone", "Run `git fsck`.")
