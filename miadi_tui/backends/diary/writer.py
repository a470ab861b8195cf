"""Runs a job. Each step is recorded before the next, so a retry takes up where a writer stopped."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple
from zlib import crc32

from miadi_tui.backends.diary import (
    git_state,
    jobs,
    model_call,
    model_request,
    new_entry,
    session_entries,
    settings,
)
from miadi_tui.backends.diary.entries import Entry, EntryFolder
from miadi_tui.backends.diary.jobs import DiaryJob
from miadi_tui.backends.diary.talk import Conversation, condense, her_words_stand
from miadi_tui.backends.platform import clock, files, git, places, processes
from miadi_tui.backends.platform.problem import Problem, explain
from miadi_tui.backends.platform.redact import redact
from miadi_tui.backends.platform.text import one_line

Say = Callable[[str], None]
_LOCKS = 1024  # shared by hash, so that lock files do not pile up


class NoConversation(Problem):
    """Trying again would change nothing."""


class EntryPlan(NamedTuple):
    """What writing a session's entry would come to."""

    previous: Entry | None
    covered_by: Entry | None
    cwd: str


def _turn(kind: str, name: str) -> files.Lock:
    number = crc32(name.encode(errors="replace")) % _LOCKS
    return files.Lock(places.state("diary", "locks", f"{kind}-{number}"), wait=None)


def listen(transcript: str) -> Conversation:
    if talk := condense(transcript):
        return talk
    raise NoConversation(f"{transcript} holds no conversation")


def plan(job: DiaryJob, talk: Conversation) -> EntryPlan:
    found = EntryFolder(settings.folder(job.remembered)).entries(remember=False)
    earlier = session_entries.related(found, job.session, talk.reach)
    covered_by = session_entries.covering(earlier, job.session, job.transcript, talk.reach)
    return EntryPlan(earlier[0] if earlier else None, covered_by, job.cwd or talk.cwd or os.getcwd())


def rehearse(job: DiaryJob) -> dict[str, Any]:
    """A dry run's report, in the kit's keys."""
    talk = listen(job.transcript)
    previous, covered_by, cwd = plan(job, talk)
    asked = model_request.build(cwd, talk, previous)
    return {
        "transcript": job.transcript,
        "sessionId": job.session,
        "dir": settings.folder(),
        "model": asked.model,
        "gitMode": settings.GIT(),
        "lines": talk.excerpt.count,
        "promptChars": len(asked.prompt),
        "previous": previous.file if previous else None,
        "firstTs": talk.reach.first or None,
        "lastTs": talk.last or None,
        "newTalk": covered_by is None,
    }


def _place(job: DiaryJob, finished: new_entry.NewEntry) -> DiaryJob:
    job = job._replace(draft=None, written=[*job.written, new_entry.place(finished)])
    jobs.update(job.session, draft=None, written=job.written)
    return job


def _write(job: DiaryJob, say: Say) -> DiaryJob:
    folder = settings.folder(job.remembered)
    if job.draft:
        job = _place(job, new_entry.NewEntry(**job.draft)._replace(folder=folder))
    if job.written and not os.path.exists(job.transcript):
        return job
    talk = listen(job.transcript)
    with _turn("lineage", talk.reach.first or job.session):  # a fork and its parent share their opening
        previous, covered_by, cwd = plan(job, talk)
        if covered_by:
            if not job.written:
                say(f"No new talk since {covered_by.path}, so no new entry.")
            return job
        asked, sent = (
            model_request.build(cwd, talk, previous),
            model_request.key(job.session, talk.last),
        )
        model_request.keep(sent, asked)
        jobs.update(job.session, name=talk.name, sent=sent)
        continues = previous.file if previous else ""
        finished = new_entry.compose(
            folder, job.session, cwd, talk, asked.model, continues, model_call.ask(asked)
        )
        jobs.update(job.session, draft=finished._asdict())
        return _place(job, finished)


def _ship(path: str, mode: str) -> str:
    folder, file = os.path.split(path)
    done = "not committed"
    try:
        if mode == "off" or git.discover(folder) is None:
            return f"{done}: {'git is off' if mode == 'off' else 'no git repository'}"
        done = f"committed {git_state.commit(folder, file, then_push=mode == 'push')}"
        if mode == "push":
            committed, done = done, f"{done}, but not pushed"
            done = f"{committed}, pushed to {git_state.publish(folder, file)}"
    except Problem as refusal:
        raise Problem(f"The entry is kept at {path}, {done}: {refusal}") from None
    return done


def _work(job: DiaryJob, say: Say) -> None:
    if job.if_she_spoke:
        if not her_words_stand(job.transcript):
            return
        jobs.update(job.session, if_she_spoke=False)
        say(f"{clock.iso()} session {job.session} ended ({one_line(job.why)})")
    settings.DIARY.require()
    mode = settings.chosen(settings.GIT, job.remembered)
    written = _write(job, say).written
    jobs.update(job.session, goal=mode)
    refusals = []
    for path in filter(os.path.exists, written):
        try:
            say(f"Wrote {path} ({_ship(path, mode)}).")
        except Problem as refusal:  # the next entry must still be queued
            refusals.append(str(refusal))
    if refusals:
        raise Problem("\n".join(refusals))
    jobs.update(job.session, written=[])


def run(session: str, say: Say) -> None:
    """Finish the session's job, or leave it with the reason and raise that."""
    me = list(processes.find(os.getpid()) or ())

    def without_me(job: DiaryJob, **changed: Any) -> dict[str, Any]:
        return {"writers": [writer for writer in job.writers if writer != me], **changed}

    def with_me(job: DiaryJob) -> dict[str, Any]:
        others = [writer for writer in job.writers if processes.Process(*writer).alive]
        return {"writers": [*others, me], "expected": 0, "error": "", "attempts": job.attempts + 1}

    jobs.change(session, with_me)
    with _turn("session", session):
        if (job := jobs.find(session)) is None:
            say(f"Another writer has finished session {session}.")
            return
        try:
            _work(job, say)
        except NoConversation:
            jobs.change(session, lambda _: None)
            raise
        except Exception as error:
            reason = redact(explain(error))[:4000]
            jobs.change(session, lambda now: without_me(now, error=reason))
            raise Problem(reason, f"Try again with `ava-diary retry {session}`.") from error
        # If the session has ended again meanwhile, the job is the next writer's.
        jobs.change(session, lambda now: None if now.asked == job.asked else without_me(now))
