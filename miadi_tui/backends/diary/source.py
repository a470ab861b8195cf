"""The diary as the console sees it: entries, jobs, and sessions that ended with no entry."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from miadi_tui.backends.diary import git_state, jobs, settings
from miadi_tui.backends.diary.entries import Entry
from miadi_tui.backends.diary.entry_listing import EntryLister, keep_shown, last_shown
from miadi_tui.backends.diary.jobs import DiaryJob
from miadi_tui.backends.diary.missed_sessions import Missed, MissedFinder
from miadi_tui.backends.outgoing import outbox
from miadi_tui.backends.platform import files
from miadi_tui.backends.platform.problem import Problem, explain
from miadi_tui.backends.platform.source import Need, Source

_SEARCH_SECONDS = 0.5  # for unread transcripts in one read; the search goes on in the next
_PERIODS = {"searching": 0.2, "writing": 2, "idle": 30}


class Diary(NamedTuple):
    folder: str
    entries: tuple[Entry, ...]
    jobs: tuple[DiaryJob, ...]
    missed: tuple[Missed, ...]
    needs: tuple[Need, ...]
    problems: tuple[str, ...]


class DiarySource(Source[Diary]):
    def __init__(self) -> None:
        super().__init__()
        self._lister: EntryLister | None = None
        self._finder = MissedFinder()
        self._live = False
        self._search_seconds: float = 4 * _SEARCH_SECONDS  # a single read has no next
        self._diary = Diary("", (), (), (), (), ())
        self._recalled: tuple[Entry, ...] = ()

    def recall(self) -> Diary | None:
        self._recalled = last_shown(folder := settings.folder())
        return Diary(folder, self._recalled, (), (), (), ()) if self._recalled else None

    def close(self) -> None:
        diary = self._diary
        if diary.folder and diary.entries != self._recalled:
            keep_shown(diary.folder, diary.entries)

    def start(self) -> None:
        self._live = True
        self._search_seconds = 0  # the entries come first
        with suppress(OSError):  # else its busier parent would be watched
            files.make_folder(jobs.folder())

    def read(self) -> Diary:
        folder = settings.folder()
        if self._lister is None or self._lister.folder != folder:
            self._lister = EntryLister(folder)
        # Jobs before entries: a writer that finishes in between then leaves no gap.
        under_way, problems = self._jobs()
        entries, own_problems = self._lister.read()
        under_way = self._unfinished(under_way, entries)
        shown = tuple(job for job in under_way if job.state == "failed" or not job.if_she_spoke)
        missed: tuple[Missed, ...] = ()
        try:
            if not settings.kept_out():
                missed = self._finder.find(entries, {job.session for job in under_way}, self._search_seconds)
        except (Problem, OSError) as error:
            problems += (explain(error),)
        self._search_seconds = _SEARCH_SECONDS
        pace = "writing" if any(job.state != "failed" for job in under_way) else "idle"
        self.period = _PERIODS[pace if self._finder.finished else "searching"]
        diary = Diary(folder, entries, shown, missed, self._diary.needs, own_problems + problems)
        if diary != self._diary:
            self._diary = diary._replace(needs=_needs(diary))
        return self._diary

    def _unfinished(self, found: list[DiaryJob], entries: Iterable[Entry]) -> list[DiaryJob]:
        states = {entry.path: entry.git for entry in entries} if found else {}
        done = [job for job in found if git_state.shipped(job, states.get)]
        for job in done if self._live else ():  # or the next edit of its entry would bring it back
            with suppress(Problem, OSError):
                jobs.change(job.session, lambda now: None if git_state.shipped(now, states.get) else {})
        return [job for job in found if job not in done]

    def _jobs(self) -> tuple[list[DiaryJob], tuple[str, ...]]:
        try:
            return jobs.listed(), ()
        except (Problem, OSError) as error:
            return [], (explain(error),)

    def watched(self) -> Iterable[str]:
        own = [self._lister.folder, *self._lister.history.watched()] if self._lister else []
        return [*own, jobs.folder()]


def _needs(diary: Diary) -> tuple[Need, ...]:
    failed = [job for job in diary.jobs if job.state == "failed"]
    with suppress(Problem, OSError):  # Now reports it
        if failed:  # what waits in the outbox has a row of its own
            waiting = [file for item in outbox.recorded() for file in item.files]
            failed = [job for job in failed if not jobs.only_ships(job, waiting)]
    return (
        *(Need(job, "diary", "failed", job.asked) for job in failed),
        *(Need(session, "diary", "no entry", session.talked) for session in diary.missed),
        *(Need(entry, "diary", "review", entry.date) for entry in diary.entries if not entry.reviewed),
    )
