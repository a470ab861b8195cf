"""`miadi-console terminals`: list the agents in tmux, and bring them back after a crash."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import click

from miadi_tui.backends.platform import child, clock, places, processes, tmux
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import visible
from miadi_tui.backends.terminals import settings
from miadi_tui.backends.terminals.source import glance
from miadi_tui.backends.terminals.terminal_records import Terminal
from miadi_tui.cli import output

if TYPE_CHECKING:  # `list` has a budget, so restore loads only when it is used
    from miadi_tui.backends.restore.planner import RestoreStep
    from miadi_tui.backends.restore.restore_plan import RestorePlan


@click.group(cls=output.Group, context_settings=output.HELP)
def command() -> None:
    """The agents in tmux: list them, and bring them back after a crash."""
    output.heed_settings(settings.TERMINALS)


def _terminals(*, turns: bool = False) -> list[Terminal]:
    problems: list[str] = []
    found = glance(problems, turns=turns)
    for problem in problems:
        output.warn(problem)
    return found


def _fields(terminal: Terminal) -> dict[str, object]:
    names = (
        "session_id",
        "name",
        "state",
        "team",
        "episode",
        "agent",
        "pid",
        "cwd",
        "waiting_for",
        "evidence",
    )
    return {
        "address": terminal.address,
        "pane_id": terminal.pane and terminal.pane.pane_id,
        **{name: getattr(terminal, name) or None for name in (*names, "failure")},
        "since": clock.iso(terminal.since) if terminal.since else None,
        "host": None,
        "title": terminal.turn.title or None,
        "last_message": terminal.turn.last_message or None,
    }


@command.command("list")
@click.option(
    "--all", "everything", is_flag=True, help="Also panes with no agent; in JSON, agents with no pane."
)
@click.option("--episode", metavar="FOLDER", help="Only those working in this episode.")
@output.json_option
def list_terminals(everything: bool, episode: str | None, as_json: bool) -> None:
    """Each pane that holds or held an agent."""
    found = [each for each in _terminals(turns=as_json) if each.state or everything or as_json]
    if as_json and not everything:
        found = [each for each in found if each.pane]
    if episode:
        found = [each for each in found if each.episode == os.path.basename(episode.rstrip("/"))]
    if as_json:
        output.say_json([_fields(terminal) for terminal in found])
    elif not found:
        output.warn("No pane holds an agent. Start `claude` in tmux.")
    else:
        rows = [
            (
                *(each.address, each.state or "-", clock.age(each.since) if each.since else "-"),
                *(each.name or "-", each.team or "-", each.episode or "-"),
                ": ".join(filter(None, (each.evidence, each.waiting_for, each.failure))),
            )
            for each in found
        ]
        output.say_table([("PANE", "STATE", "AGE", "NAME", "TEAM", "EPISODE", "EVIDENCE"), *rows])


@command.command()
@output.json_option
def crashes(as_json: bool) -> None:
    """The crashes that can be restored, newest first."""
    from miadi_tui.backends.restore import restore_plan

    _, found, warnings = restore_plan.history()
    for warning in warnings if found or warnings else ["No crash is on record."]:
        output.warn(warning)
    if as_json:
        output.say_json(
            [
                {"crash": number, "at": clock.iso(crash.at), "kind": crash.kind}
                | {"snapshot": crash.snapshot and crash.snapshot.id}
                | {"running": [run.session_id for run in crash.running]}
                for number, crash in enumerate(found, 1)
            ]
        )
    else:
        output.say_table((str(number), restore_plan.describe(crash)) for number, crash in enumerate(found, 1))


def _step_fields(step: RestoreStep) -> dict[str, object]:
    run, line = (step.candidate.run, step.candidate.launch.command) if step.candidate else (None, "")
    return {
        "action": step.action,
        "address": step.address,
        "session_id": step.session_id or None,
        "cwd": run and run.cwd,
        "command": line or None,
        "outcome": f"failed: {step.failure}" if step.failed else step.outcome or None,
        "name": run and run.name,
        "create": step.create or None,
        "reason": step.reason or None,
    }


def _show(steps: Sequence[RestoreStep], say: Callable[[str], None]) -> None:
    from miadi_tui.backends.restore import plan_text

    width = max((len(step.address) for step in steps), default=0)
    for step in steps:
        say(f"{plan_text.verdict(step):10}  {step.address:{width}}  {plan_text.account(step)}")
        if step.candidate and not step.outcome and step.action != "skip":
            say(f"{'':{width + 14}}{step.candidate.launch.command}")


def _ask(plan: RestorePlan) -> None:
    from miadi_tui.backends.restore import plan_text

    try:
        agreed = click.confirm(visible(plan_text.question(plan)), err=True)
    except click.Abort:
        raise Problem("nothing was restored", "Answer the question, or pass --yes.") from None
    if not agreed:
        raise Problem("nothing was restored", "To restore only a part, see --only and --no-recreate.")


@command.command()
@output.dry_run_option
@output.yes_option
@click.option("--pace", type=click.FloatRange(0, 3600), metavar="S", help="Fix the seconds between launches.")
@click.option("--crash", type=click.IntRange(1), metavar="N", help="An earlier crash; see `crashes`.")
@click.option("--snapshot", metavar="ID|TIME", default="", help="One of tide's snapshots.")
@click.option("--only", metavar="AGENT", multiple=True, help="A session id, name or address. Repeatable.")
@click.option("--no-recreate", is_flag=True, help="Leave out agents whose tmux session is missing.")
@click.option(
    "--close", is_flag=True, help="Close sessions that tmux brought back though you had closed them."
)
@click.option("--at-boot", is_flag=True, help="Unattended: once a server, recreating and closing nothing.")
@output.json_option
def restore(
    dry_run: bool,
    yes: bool,
    pace: float | None,
    crash: int | None,
    snapshot: str,
    only: tuple[str, ...],
    no_recreate: bool,
    close: bool,
    at_boot: bool,
    as_json: bool,
) -> None:
    """Bring back the agents that were running at the last crash. Exits 1 if one fails."""
    from miadi_tui.backends.restore import plan_text, relaunch, restore_plan

    if (crash and snapshot) or (at_boot and (crash or snapshot or only or close)):
        raise click.UsageError(
            "--crash, --snapshot and --at-boot exclude each other; so do --at-boot and a choice."
        )
    pace, say = settings.PACE() if pace is None else pace, output.warn if as_json else output.say
    if at_boot and not dry_run:
        tmux.be_patient()
        if (steps := relaunch.at_boot(pace, output.warn)) is None:
            output.warn("This tmux server has had its restore.")
    else:
        recreate, read = not (no_recreate or at_boot), not (yes or at_boot)
        plan = restore_plan.plan(
            restore_plan.RestoreChoice(crash or 0, snapshot, only, recreate, close, read)
        )
        for warning in plan.warnings:
            output.warn(warning)
        for line in plan_text.summary(plan):
            say(line)
        _show(steps := list(plan.steps), say)
        if plan.closable and not close:
            say("To close them, add --close.")
        if not dry_run and any(step.action != "skip" for step in steps):
            relaunch.running_server()
            if not yes:
                _ask(plan)
            steps = relaunch.perform(plan, pace, output.warn)
        elif not dry_run:
            steps = [step._replace(outcome="skipped") for step in steps]
    steps = steps or []
    if any(step.outcome not in ("", "skipped") for step in steps):
        say("")
        _show(steps, say)
        say(plan_text.tally(steps))
    if as_json:
        output.say_json([_step_fields(step) for step in steps])
    if any(step.failed for step in steps):
        output.warn("To retry, run this again, or `miadi-console terminals resume PANE`.")
        sys.exit(1)


@command.command()
@click.argument("pane", required=False, envvar="TMUX_PANE")
@click.option("--print", "only_print", is_flag=True, help="Print the command instead of typing it.")
@click.option("--patient", is_flag=True, hidden=True)
def resume(pane: str | None, only_print: bool, patient: bool) -> None:
    """Start the agent that PANE held: an address or a pane id, by default this pane."""
    from miadi_tui.backends.restore import relaunch

    if not pane:
        raise click.UsageError("Name a pane, such as lab:1.0 or %7.")
    terminal = next(
        (each for each in _terminals() if each.pane and pane in (each.address, each.pane.pane_id)), None
    )
    if terminal is None or terminal.pane is None:
        raise Problem(f"there is no pane {pane}", "See `miadi-console terminals list`.")
    _, launch = relaunch.resumption(terminal)
    if only_print:
        output.say(launch.command)
    elif not patient and terminal.pane.pid in processes.lineage(os.getpid()):
        # We are what keeps this pane busy, so another process types once we have gone.
        again = [places.command("miadi-console"), "terminals", "resume", "--patient", terminal.pane.pane_id]
        child.Background(again, log=places.state("resume.log"), cwd="/")
    else:
        output.say(relaunch.resume(terminal, output.warn, patient=patient))


@command.command(hidden=True)
@click.option("--unless", "routes", multiple=True)
@click.argument("keys", nargs=-1)
def needs(routes: tuple[str, ...], keys: tuple[str, ...]) -> None:
    """Typed before an agent of another provider. Passes if this shell has its keys, or that provider."""
    from miadi_tui.backends.agents import provider

    missing = provider.lacking(keys, os.environ)
    same_provider = routes and not provider.lacking(routes, os.environ) and all(map(os.environ.get, missing))
    if missing and not same_provider:
        cause = f"held back: its provider needs the {', '.join(missing)} that it was started with"
        raise Problem(cause, "Export that in its pane, then resume it.")
