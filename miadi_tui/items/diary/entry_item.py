"""An entry as a row, a page, and the keys that deal with it."""

import time

from miadi_tui.backends.diary import entries, entry_text, git_state, model_request
from miadi_tui.backends.diary.entries import Entry
from miadi_tui.backends.diary.reviews import Reviews
from miadi_tui.backends.diary.source import DiarySource
from miadi_tui.backends.outgoing import outbox
from miadi_tui.backends.platform import clock, places
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import count
from miadi_tui.items import actions, preview
from miadi_tui.items.actions import Action
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.diary import sent_page
from miadi_tui.items.kinds import Kind
from miadi_tui.items.preview import GAP, Block, Preview, fact
from miadi_tui.items.rows import Row, Tone
from miadi_tui.items.viewer import Viewer

DIFF = Action("diff", "d")
EARLIER, LATER = Action("earlier_entry", "["), Action("later_entry", "]")

LABEL = "diary"  # among the rows of other systems; the Diary screen has the git state there
_REVIEW_WORDS = {"new": "not reviewed", "changed": "changed since its review", "reviewed": "reviewed"}


def row(entry: Entry) -> Row:
    when, title = min(entry.date, time.time()), ("↳ " if entry.continues else "") + entry.title
    if entry.problem:
        return Row("✗", "damaged", "bad", LABEL, when, title)
    if not entry.reviewed:
        return Row("●", "review", "accent", LABEL, when, title)
    tone: Tone = "plain" if entry.in_repo and entry.git in ("untracked", "edited") else "dim"
    return Row("✓", "reviewed", tone, LABEL, when, title)


def _all(ui: Viewer) -> tuple[Entry, ...]:
    diary = ui.snapshot(DiarySource)
    return diary.entries if diary else ()


def span(first: str, last: str) -> str:
    """When a session ran, in local time."""
    start, end = (clock.local(when) if (when := clock.parse(text)) else text for text in (first, last))
    return " to ".join(filter(None, (start, end[11:] if end[:10] == start[:10] else end)))


def _provenance(ui: Viewer, entry: Entry, fields: dict[str, str]) -> list[Block]:
    place = entry.git if entry.in_repo else "not in a git repository"
    written = clock.local(entry.date) if clock.parse(fields.get("written")) else ""
    others = _all(ui)
    earlier = [each.title for each in others if each.file == entry.continues] if entry.continues else [""]
    facts = [
        ("written", " · ".join(filter(None, (written, fields.get("writer"))))),
        ("session", " · ".join(filter(None, (fields.get("session_name"), entry.session)))),
        ("covers", span(entry.first, entry.last)),
        ("in", places.shorten(fields.get("cwd", ""))),
        ("continues", earlier[0] if earlier else f"{entry.continues} (not in this folder)"),
        *(("then", each.title) for each in others if each.continues == entry.file),
    ]
    state = fact("state", f"{_REVIEW_WORDS[entry.review]} · {place}", "good" if entry.reviewed else "accent")
    return [state, *(fact(label, value) for label, value in facts if value)]


def page(ui: Viewer, entry: Entry) -> Preview:
    if entry.problem:
        return Preview(entry.file, [preview.text(entry.problem, "bad")])
    fields, body = entry_text.split(entry.text())
    blocks = [*_provenance(ui, entry, fields), GAP]
    return Preview(entry.file, [*blocks, preview.markdown(body) if body.strip() else fact("text", "none")])


def _words(entry: Entry) -> str:
    """Read only once a filter is typed, off the UI thread: a whole diary is too much to keep in memory."""
    try:
        return f"{entry.file} {entry.text()}"
    except (Problem, OSError):
        return entry.file


kind = Kind(
    Entry,
    "diary",
    row=row,
    preview=page,
    words=_words,
    copy=lambda entry: entry_text.split(entry.text()).body.strip(),
)


def _named(chosen: list[Entry]) -> str:
    return f"“{chosen[0].title}”" if len(chosen) == 1 else count(len(chosen), "entry", "entries")


@kind.batch(
    actions.MARK,
    "reviewed",
    "Mark as reviewed",
    unless=lambda entry: "it is already reviewed" if entry.reviewed else "",
)
def mark(ui: Dialogue, chosen: list[Entry]) -> str:
    reviews = Reviews(chosen[0].folder)
    before = reviews.set({entry.file: entry.digest for entry in chosen})

    def undo() -> str:
        reviews.set(before)
        return f"Back to review: {_named(chosen)}."

    ui.undoable("diary", undo)
    return f"Reviewed {_named(chosen)}."


@kind.batch(
    actions.UNDO,
    "unreview",
    "Put it back to review",
    unless=lambda entry: "" if entry.reviewed else "it is not reviewed yet",
    footer=False,
)
def unmark(ui: Dialogue, chosen: list[Entry]) -> str:
    Reviews(chosen[0].folder).set({entry.file: None for entry in chosen})
    return f"Back to review: {_named(chosen)}."


@kind.action(actions.EDIT, "edit", "Edit it in $VISUAL or $EDITOR", needs="edit")
def edit(ui: Dialogue, entry: Entry) -> str:
    with Reviews(entry.folder).own_edit(entry.file):
        ui.front.edit(entry.path)
    if entries.read(entry.folder, entry.file).digest == entry.digest:
        return "Nothing changed."
    following = f" {DIFF.key} shows the diff, {actions.COMMIT.key} commits it." if entry.in_repo else ""
    return f"Saved.{following}"


def _outside_git(entry: Entry) -> str:
    return "" if entry.in_repo else "the diary is not in a git repository"


@kind.action(DIFF, "diff", "Show what a commit would record, or else its last commit", unless=_outside_git)
def diff(ui: Dialogue, entry: Entry) -> None:
    about = "Last commit of" if entry.git in ("committed", "pushed") else "Not yet committed in"
    ui.page(f"{about} {entry.file}", [preview.diff(git_state.changes(entry) or "Its text is unchanged.")])


@kind.batch(
    actions.COMMIT,
    "commit",
    "Commit this file alone, as [diary] and its title",
    unless=lambda entry: (
        _outside_git(entry) or ("it is already committed" if entry.git in ("committed", "pushed") else "")
    ),
)
def commit(ui: Dialogue, chosen: list[Entry]) -> str:
    ui.working(f"Committing {_named(chosen)}…")
    made = outbox.commit_each(chosen[::-1], lambda entry: git_state.commit(entry.folder, entry.file))
    return f"Committed {_named(chosen)} as {', '.join(made)}."


@kind.action(
    EARLIER,
    "earlier",
    "Go to the entry that this one continues",
    needs="go",
    unless=lambda entry: "" if entry.continues else "it continues no entry",
)
def earlier(ui: Dialogue, entry: Entry) -> None:
    found = next((each for each in _all(ui) if each.file == entry.continues), None)
    if found is None:
        raise Problem(f"{entry.continues} is not in {places.shorten(entry.folder)}")
    ui.front.go("diary", at=found.id)


@kind.action(LATER, "later", "Go to the entry that continues this one", needs="go", footer=False)
def later(ui: Dialogue, entry: Entry) -> str | None:
    found = [each for each in _all(ui) if each.continues == entry.file]
    if not found:
        return "No entry continues this one."
    chosen = found[0] if len(found) == 1 else ui.choose("Continued by", [(row(each), each) for each in found])
    ui.front.go("diary", at=chosen.id)
    return None


@kind.action(
    sent_page.SENT,
    "sent",
    "Show what was sent to the model",
    unless=lambda entry: "" if entry.session else "it names no session",
    footer=False,
)
def was_sent(ui: Dialogue, entry: Entry) -> None:
    sent_page.show_kept(ui, model_request.key(entry.session, entry.last))
