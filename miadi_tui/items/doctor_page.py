"""What `miadi-console doctor` finds, as a page."""

import json

from miadi_tui.backends.doctor.finding import MARKS, Finding, State, tally
from miadi_tui.backends.platform import child, places
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import one_line
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.preview import Block, fact, heading, text
from miadi_tui.items.rows import Tone

_GROUPS: tuple[tuple[State, str, Tone], ...] = (
    ("broken", "Broken", "bad"),
    ("warning", "To look at", "warn"),
    ("unused", "Not in use", "plain"),
    ("ok", "In order", "good"),
)


def _examine() -> list[Finding]:
    """In a process of its own, so that all it loads and reads goes when it ends."""
    argv = [places.command(places.APP), "doctor", "--json"]
    ran = child.run(argv, seconds=120)
    if not ran.output:
        raise Problem(f"doctor failed: {one_line(ran.errors)}")
    return [Finding(**each) for each in json.loads(ran.output)]


def _blocks(finding: Finding, tone: Tone) -> list[Block]:
    name = f"{MARKS[finding.state]} {finding.check}"
    if not finding.fix:
        return [text(f"{name}: {finding.evidence}", tone)]
    label = "to start" if finding.state == "unused" else "fix"
    return [text(name, tone), fact("found", finding.evidence), fact(label, finding.fix)]


def show(ui: Dialogue) -> None:
    ui.working("Checking this host…")
    findings, blocks = _examine(), list[Block]()
    for state, title, tone in _GROUPS:
        if group := [block for each in findings if each.state == state for block in _blocks(each, tone)]:
            blocks += [heading(title), *group]
    ui.page(f"Doctor · {tally(findings)}", blocks)
