"""Gathers the evidence of a crash and plans a restore. Nothing here changes anything."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from miadi_tui.backends.agents import binding_trust, bindings, capture_paths, resume_command
from miadi_tui.backends.agents.bindings import Run
from miadi_tui.backends.platform import clock, tmux
from miadi_tui.backends.platform.problem import Problem, explain
from miadi_tui.backends.platform.text import count
from miadi_tui.backends.platform.tmux import Pane
from miadi_tui.backends.restore import interruptions, pane_survey, planner
from miadi_tui.backends.restore.planner import Candidate, RestoreStep
from miadi_tui.backends.terminals import crashes, mode_witness, restore_state, tide
from miadi_tui.backends.terminals.crashes import Crash
from miadi_tui.backends.terminals.source import evidence


class RestoreChoice(NamedTuple):
    """What the user has decided."""

    crash: int = 0  # counted back from 1; 0 is the last, with those it soon followed
    snapshot: str = ""
    only: Sequence[str] = ()  # session ids or their starts, names or addresses
    recreate: bool = True
    close: bool = False
    read: bool = False  # the user is shown each command, and asked


class RestorePlan(NamedTuple):
    choice: RestoreChoice
    basis: Sequence[str]  # the evidence, in words
    warnings: Sequence[str]
    candidates: Sequence[Candidate]
    closable: Sequence[Pane]  # one of each session that tmux brought back though the user had closed it
    steps: Sequence[RestoreStep] = ()
    panes: Sequence[Pane] = ()  # what tmux has now


def describe(crash: Crash) -> str:
    pictured = f", in tide's snapshot {crash.snapshot.id[:8]}" if crash.snapshot else ""
    kind = "" if crash.kind == "snapshot" else f" before a {crash.kind}"
    return f"{count(len(crash.running), 'agent')} running at {clock.local(crash.at)}{kind}{pictured}"


def history(complete: bool = True) -> tuple[crashes.Evidence, list[Crash], list[str]]:
    """The evidence, the crashes it shows, and what could not be read. The last crash needs only a part."""
    server, _ = tmux.server_and_panes()
    tried = restore_state.read()
    known = evidence(bindings.Bindings(complete=complete).read(capture_paths.bindings_path()), server, tried)
    warnings = []
    try:
        pictures = tide.last_snapshots(server.started if server else time.time())
        pictures = [
            each._replace(runs=[run for run in each.runs if not tried.failed(run)]) for each in pictures
        ]
        known = known._replace(snapshots=pictures)
    except (Problem, OSError) as error:
        warnings.append(f"{explain(error)} The plan rests on binding lines alone.")
    return known, crashes.crashes(known), warnings


def _named(wanted: str, groups: Sequence[Sequence[Run]]) -> Run:
    """From the first group that knows the name."""
    for runs in groups:
        placed = {run.session_id: run for run in runs if run.place}
        found = [placed[wanted]] if wanted in placed else []
        found = found or [
            run for run in placed.values() if run.place and wanted in (run.name, run.place.address)
        ]
        found = found or [run for name, run in placed.items() if name.startswith(wanted)]
        if found[1:]:
            choices = ", ".join(run.session_id for run in found[:5])
            raise Problem(f"{wanted!r} names {len(found)} agents", f"Give a session id: {choices}.")
        if found:
            return found[0]
    raise Problem(f"no agent is known as {wanted!r}", "Give its session id, its name or its pane's address.")


def plan(choice: RestoreChoice) -> RestorePlan:
    known, found, warnings = history(bool(choice.crash or choice.snapshot or choice.only))
    if choice.snapshot:
        chosen = [crashes.of_snapshot(tide.chosen_snapshot(choice.snapshot), known)]
    elif choice.crash > len(found):
        raise Problem(f"there is no crash {choice.crash}", "See `miadi-console terminals crashes`.")
    elif choice.crash:
        chosen = [found[choice.crash - 1]]
    else:
        chosen = crashes.unsettled(found, known, time.time())
    running = [run for crash in chosen for run in crash.running]
    exited = [run for crash in chosen for run in crash.exited]
    if choice.only:
        ever = [*(run for crash in reversed(found) for run in (*crash.running, *crash.exited)), *known.runs]
        running, exited = [_named(name, (running, exited, ever)) for name in choice.only], []
    elif not (choice.crash or choice.snapshot):
        tried = restore_state.read()
        running = [run for run in running if not tried.dismisses(run.session_id, run.at)]
    shared = binding_trust.lines_are_shared()
    candidates = [
        Candidate(
            run,
            was_running,
            resume_command.launch(run, shared=shared, seen_mode=mode_witness.seen(run)),
            resume_command.last_active(run),
            interruptions.describe(run) if was_running else "",
        )
        for runs, was_running in ((running, True), (exited, False))
        for run in runs
    ]
    picture = chosen[0].snapshot if chosen and known.server and not choice.only else None
    closable = pane_survey.closed_before(picture, tmux.server_and_panes()[1]) if picture else []
    if found and not chosen and not choice.only:
        warnings.append(f"The last crash is too old to restore unasked: {describe(found[0])}.")
    basis = [describe(crash) for crash in chosen if crash.running and not choice.only]
    return refreshed(RestorePlan(choice, basis, warnings, candidates, closable))


def refreshed(earlier: RestorePlan) -> RestorePlan:
    """The same agents, against the panes and the memory there are now."""
    choice = earlier.choice
    earlier = earlier._replace(candidates=pane_survey.readdressed(earlier.candidates))
    now = pane_survey.survey(earlier.candidates, again=bool(choice.only))
    steps = planner.plan(
        earlier.candidates, now, recreate=choice.recreate, aside=bool(choice.only), read=choice.read
    )
    needed = {each.place.session for each in earlier.candidates if each.running}
    closable = [pane for pane in earlier.closable if pane.session not in needed]
    if choice.close:
        steps += [
            RestoreStep("close", pane.session, pane=pane, reason="you had closed it") for pane in closable
        ]
    return earlier._replace(steps=steps, closable=closable, panes=[surveyed.pane for surveyed in now.panes])
