"""`p`, the same wherever items live in git, and the rows of a commit or a push that waits."""

from miadi_tui.backends.outgoing import outbox
from miadi_tui.backends.outgoing.outbox import Waiting
from miadi_tui.backends.platform import clock, git, places, publishing
from miadi_tui.backends.platform.text import count
from miadi_tui.items import actions
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.kinds import Kind
from miadi_tui.items.preview import GAP, Preview, fact, text
from miadi_tui.items.rows import Row
from miadi_tui.items.viewer import Viewer


def push(ui: Dialogue, repo: git.Repo) -> str:
    name = publishing.target(repo).name
    ui.working(f"Fetching {name}…")
    try:
        return _push(ui, publishing.review(repo))
    except publishing.Rewritten as rewritten:
        ui.page(f"{name} was rewritten", [text(f"{rewritten.cause}.", "warn"), GAP, text(rewritten.fix)])
        return f"Nothing was pushed: {name} was rewritten."


def _push(ui: Dialogue, shown: publishing.Outgoing) -> str:
    name, sent = shown.tracked.name, count(len(shown.commits), "commit")
    if not shown.commits:
        return f"Nothing to push: {name} has every commit."
    listing = [text(places.shorten(shown.repo.root), "dim"), GAP, text("\n".join(map(str, shown.commits)))]
    ui.confirm(f"Push {sent} to {name}?", listing, "push")
    ui.working(f"Pushing to {name}…")
    try:
        publishing.send(shown)
        return f"Pushed {sent} to {name}."
    except publishing.Behind as behind:
        now = publishing.review(shown.repo)
        offer = "A merge keeps both histories: nothing is rebased, stashed or forced."
        ui.confirm(f"Merge {name}, then push?", [text(behind.cause, "warn"), GAP, text(offer)], "merge")
    ui.working(f"Merging {name}…")
    if grown := publishing.merge_and_send(shown, now):
        return _push(ui, grown)  # an agent has committed meanwhile
    return f"Merged {name}, and pushed {sent}."


def _awaited() -> str:
    return actions.PUSH.key if actions.keys_apply.get() else "your word"


def _headline(item: Waiting) -> str:
    if item.step == "push":
        return f"Waits for {_awaited()}"
    return "Not committed" if item.failed else "Queued"


def _row(item: Waiting) -> Row:
    words = f"{_headline(item)}: {item.reason}"
    if item.failed:
        return Row("✗", item.step, "bad", item.system, item.since, words)
    return Row("◐", item.step, "warn", item.system, item.since, words)


def _preview(ui: Viewer, item: Waiting) -> Preview:
    if item.step == "push":
        following = f"The push waits for {_awaited()}, which first lists all that would go out."
    elif item.failed:
        following = actions.hinted("", f"{actions.COMMIT.key} tries again.")
    else:
        then = ", and pushed" if item.then_push else ""
        following = f"The files stay in the work tree. Once git has settled they are committed{then}."
    facts = [
        fact("in", places.shorten(item.root)),
        fact("since", clock.local(item.since)),
        *(fact("file", path) for path in item.paths),
    ]
    reason = text(item.reason, "bad" if item.failed else "warn")
    return Preview(item.subject or "A push waits", [reason, GAP, text(following), GAP, *facts])


kind = Kind(Waiting, "now", row=_row, preview=_preview, words=lambda item: " ".join(item.files))


@kind.action(
    actions.PUSH,
    "push",
    "List the outgoing commits, then push them",
    unless=lambda item: "" if item.step == "push" else "it is not committed yet",
)
def push_waiting(ui: Dialogue, item: Waiting) -> str:
    return push(ui, outbox.repository(item))


@kind.batch(
    actions.COMMIT,
    "commit",
    "Try the commit now",
    unless=lambda item: "" if item.step == "commit" else "it is already committed",
)
def commit_waiting(ui: Dialogue, chosen: list[Waiting]) -> str:
    ui.working("Committing…")
    return f"Committed as {', '.join(outbox.retry(item) for item in chosen)}."


@kind.batch(actions.DISMISS, "give up", "Stop waiting; files and commits stay as they are")
def give_up(ui: Dialogue, chosen: list[Waiting]) -> str:
    from miadi_tui.backends.diary import git_state  # the first rows do not wait for the diary

    words = text("Files and commits stay as they are, for you to commit or push.")
    ui.confirm(f"Give up {count(len(chosen), 'step')} in git?", [words], "give up")
    for item in chosen:
        git_state.give_up(item)
    return f"Gave up {count(len(chosen), 'step')}."
