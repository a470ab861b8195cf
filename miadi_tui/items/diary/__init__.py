"""Diary: Ava's entries to review and commit, under whatever is still to be written."""

from collections.abc import Sequence

from miadi_tui.backends.diary import git_state, settings
from miadi_tui.backends.diary.entries import Entry
from miadi_tui.backends.diary.jobs import DiaryJob
from miadi_tui.backends.diary.source import Diary
from miadi_tui.backends.platform import places
from miadi_tui.backends.platform.source import Item
from miadi_tui.backends.platform.text import count
from miadi_tui.items import actions, pushing
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.diary import entry_item, job_items  # noqa: F401 - each registers its kind
from miadi_tui.items.kinds import SystemView
from miadi_tui.items.rows import Row
from miadi_tui.items.viewer import ViewOptions


class DiaryView(SystemView[Diary]):
    name = "diary"

    def items(self, snapshot: Diary, options: ViewOptions) -> Sequence[Item]:
        return (*snapshot.jobs, *snapshot.missed, *snapshot.entries)

    def row(self, item: Item) -> Row:
        if isinstance(item, Entry):
            return entry_item.row(item)._replace(label=item.git)
        return (
            super()
            .row(item)
            ._replace(label="written" if isinstance(item, DiaryJob) and item.written else "session")
        )

    def title(self, snapshot: Diary, options: ViewOptions) -> str:
        failed = sum(job.state == "failed" for job in snapshot.jobs)
        numbers = {
            "writing": len(snapshot.jobs) - failed,
            "failed": failed,
            "no entry": len(snapshot.missed),
            "to review": sum(not each.reviewed for each in snapshot.entries),
        }
        parts = [f"{what} {number:,}" for what, number in numbers.items() if number]
        return " · ".join([*parts, count(len(snapshot.entries), "entry", "entries")])

    def empty(self, snapshot: Diary) -> str:
        return (
            f"No entry yet in {places.shorten(snapshot.folder)}.\n\n"
            "Invite her with /ava in Claude Code, and she writes one when the session ends. "
            "If her diary is elsewhere, set AVA_DIARY_DIR."
        )


view = DiaryView()


@view.action(actions.PUSH, "push", "List the diary's outgoing commits, then push them")
def push(ui: Dialogue) -> str:
    return pushing.push(ui, git_state.repo_of(settings.folder()))
