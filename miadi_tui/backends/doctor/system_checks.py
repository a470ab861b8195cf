"""The chronicle, the diary, the hub and the phone. Nothing is fetched, marked or joined."""

import os
import shlex
import shutil
from collections.abc import Iterator
from contextlib import closing

from miadi_tui.backends.chronicle import transcriptions
from miadi_tui.backends.chronicle.clone import Clone
from miadi_tui.backends.chronicle.settings import VOICE_GUIDE
from miadi_tui.backends.diary import ava_card, git_state, jobs
from miadi_tui.backends.diary import settings as diary_settings
from miadi_tui.backends.diary.entries import EntryFolder
from miadi_tui.backends.doctor.finding import Finding, from_error
from miadi_tui.backends.network import client, identity
from miadi_tui.backends.network import settings as network_settings
from miadi_tui.backends.network.protocol import HubProblem, WrongToken
from miadi_tui.backends.phone import address, pairing, running_service, transcribe
from miadi_tui.backends.platform import git, places
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.source import NotInUse
from miadi_tui.backends.platform.text import count, one_line
from miadi_tui.backends.takes import voice_guide
from miadi_tui.backends.takes.source import TakesSource

_PATIENCE = 10
_MOST_NAMED = 5


def _upstream(clone: Clone, root: str) -> Finding:
    if clone.repo is None or clone.tracked is None:
        evidence = "the chronicle follows no git remote, so only local takes show"
        return Finding(
            "upstream", "unused", evidence, f"Run `git -C {shlex.quote(root)} remote add origin URL`."
        )
    remote, branch = clone.tracked.remote, clone.tracked.branch
    in_clone = f"git -C {shlex.quote(clone.repo.root)}"
    fix = f"Run `{in_clone} fetch {shlex.quote(remote)}`; it must work with no prompt."
    try:
        found = git.run(clone.repo.root, "ls-remote", "--", remote, branch, timeout=_PATIENCE)
    except Problem as problem:
        evidence = f"{clone.tracked.name} cannot be reached: {one_line(problem.cause)}"
        return Finding("upstream", "broken", evidence, fix)
    if not found:
        fix = f"Run `{in_clone} push -u {shlex.quote(remote)} HEAD`."
        return Finding("upstream", "broken", f"{remote} has no {branch}", fix)
    return Finding("upstream", "ok", f"{clone.tracked.name} answers")


def chronicle() -> Iterator[Finding]:
    try:
        takes = TakesSource().read()
    except NotInUse as unused:
        yield Finding("chronicle", "unused", unused.cause, "Run `miadi-console setup --chronicle FOLDER`.")
        return
    for problem in takes.problems[:_MOST_NAMED]:
        yield Finding(
            "chronicle", "broken", problem, "Run `mia-listen list --all --no-fetch` after mending it."
        )
    if not takes.problems:
        yield Finding("chronicle", "ok", f"{count(len(takes.takes), 'take')} in {places.shorten(takes.root)}")
    yield _upstream(takes.clone, takes.root)


def voices() -> Iterator[Finding]:
    """The texts that settings put in place of our own."""
    readers = (
        (diary_settings.CARD, ava_card.card),
        (diary_settings.PROMPT, ava_card.diary_prompt),
        (VOICE_GUIDE, lambda: voice_guide.read(VOICE_GUIDE())),
    )
    for setting, read in readers:
        if setting():
            try:
                read()
                yield Finding("voices", "ok", f"{setting.key} is {places.shorten(setting())}")
            except (Problem, OSError) as error:
                yield from_error("voices", error, f"Correct {setting.how}.")


def diary() -> Iterator[Finding]:
    folder = diary_settings.folder()
    for job in jobs.listed():
        if job.state == "failed":
            evidence = f"the entry for {job.name or job.session} failed: {one_line(job.error)}"
            yield Finding("diary", "warning", evidence, f"Run `ava-diary retry {shlex.quote(job.session)}`.")
    if not os.path.exists(folder):
        evidence = f"there is no entry yet in {places.shorten(folder)}"
        yield Finding(
            "diary", "unused", evidence, f"Say /ava in Claude Code, or set {diary_settings.FOLDER.how}."
        )
        return
    entries = EntryFolder(folder).entries()
    for entry in [entry for entry in entries if entry.problem][:_MOST_NAMED]:
        yield Finding("diary", "warning", entry.problem, "Repair that file, or move it aside.")
    kept = "in git" if git_state.read(folder).repo else "not in git"
    if not os.access(folder, os.W_OK):
        yield Finding("diary", "broken", f"{folder} is read-only", f"Run `chmod u+w {shlex.quote(folder)}`.")
    elif not shutil.which(writer := diary_settings.CLAUDE()):
        fix = f"Install Claude Code, or set {diary_settings.CLAUDE.how}."
        yield Finding("diary", "warning", f"no entry can be written: {writer} was not found", fix)
    else:
        yield Finding(
            "diary", "ok", f"{count(len(entries), 'entry', 'entries')} in {places.shorten(folder)}, {kept}"
        )


def hub() -> Iterator[Finding]:
    variable = network_settings.TOKEN_VARIABLE
    if not network_settings.token():
        yield Finding("hub", "unused", f"{variable} is not set", "Export the room's token to join a room.")
        return

    project = network_settings.PROJECT()
    with closing(client.configured(3)) as room:
        try:
            version = room.health().protocol_version
            yield Finding("hub", "ok", f"{room.url} answers, protocol {version}")
            yield Finding("token", "ok", f"accepted; {count(len(room.agents(project)), 'peer')} in {project}")
        except WrongToken as problem:
            yield from_error("token", problem, f"Export {variable} with the hub's own token.")
        except HubProblem as problem:
            yield from_error("hub", problem, f"Run `miadi-console hub`, or set {network_settings.URL.how}.")
    for path, cause in identity.joined()[1].items():
        yield Finding("peers", "warning", cause, f"Move {path} aside, and run `mpn join` again.")


def phone() -> Iterator[Finding]:
    for job in transcriptions.read_all().values():
        if job.state == "failed":
            fix = "Correct the cause, then press R on the take in `miadi-console --screen takes`."
            yield Finding("transcription", "warning", f"take {job.take}: {job.reason}", fix)
    health, paired = running_service.health(), len(pairing.phones())
    if health == "down":
        evidence = "its service is not running" + (
            f", with {count(paired, 'phone')} paired" if paired else ""
        )
        yield Finding(
            "phone", "warning" if paired else "unused", evidence, "Run `miadi-console phone ensure`."
        )
    elif health != "ours":
        problem = running_service.kit_problem() if health == "kit" else running_service.other_problem()
        yield from_error("phone", problem, "", "broken" if paired and health == "other" else "warning")
    else:
        yield from _our_phone_service(paired)


def _our_phone_service(paired: int) -> Iterator[Finding]:

    if not address.reaches_phone():
        yield Finding("phone", "warning", f"it serves {address.public()}", address.why_local())
    elif not paired:
        yield Finding("phone", "warning", "no phone is paired", "Run `miadi-console phone pair`.")
    else:
        yield Finding("phone", "ok", f"it serves {address.public()}, with {count(paired, 'phone')} paired")
    try:
        transcribe.choose()
    except Problem as problem:  # the service may have a key that this shell lacks
        yield from_error("transcription", problem, "", "warning")
