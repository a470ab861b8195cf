"""`miadi-console setup`."""

import os
import sys
import time
from collections.abc import Sequence

import click

from miadi_tui.backends.platform import places
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import visible
from miadi_tui.backends.setup import change_log, plugins_part, setup_parts
from miadi_tui.backends.setup.change import Part, SwitchOffer, Wishes
from miadi_tui.backends.setup.tmux_part import KEY
from miadi_tui.cli import output

PARTS = ("settings", "plugins", "agents", "tmux", "boot")


def _key(_: click.Context, __: click.Parameter, key: str) -> str:

    if key and not KEY.fullmatch(key):
        raise click.BadParameter("give a letter, a digit or a key such as C-g, M-a, F5 or Space")
    return key


def _item(mark: str, words: str) -> None:
    output.say(f"  {mark} " + words.replace("\n", "\n    "))


def _offered(offer: SwitchOffer) -> str:
    losses = "".join(f"\nYou would lose {loss}." for loss in offer.losses)
    return offer.question + (losses or "\nOurs has all of its commands, skills, agents and hooks.")


def _show(parts: Sequence[Part], undo: bool) -> None:
    for part in parts:
        output.say(part.name)
        steps = (change.describe_undo() if undo else change.describe() for change in part.changes)
        for words in filter(None, dict.fromkeys(steps)):
            _item("-" if undo else "+", words)
        if part.failure or part.skipped:
            _item("✗" if part.failure else "·", part.failure or f"Skipped: {part.skipped}")
        elif not part.changes:
            _item("✓", "Nothing to change")
        for offer in part.offers:
            _item("?", f"{_offered(offer)}\nThe kit's stays, unless you pass --switch.")
        for note in part.notes:
            _item("!", note)


def _asks(question: str) -> bool:
    return click.confirm(visible(question), err=True)


def _restarts(parts: Sequence[Part], words: str) -> None:

    changed = any(part.name == "plugins" and part.changes for part in parts)
    if changed and (sessions := plugins_part.sessions_from_before(time.time())):
        output.say(f"\n{words}")
        for session in sessions:
            output.say(f"  {session}")


@click.command("setup")
@click.argument("names", nargs=-1, type=click.Choice(PARTS), metavar="[PART]...")
@output.dry_run_option
@output.yes_option
@click.option("--undo", is_flag=True, help="Take back what setup did.")
@click.option("--switch", is_flag=True, help="Put ours in place of the kit's plugins and of tide's restore.")
@click.option("--chronicle", metavar="FOLDER", default="", help="The chronicle's root.")
@click.option("--popup-key", metavar="KEY", default="", callback=_key, help="After tmux's prefix (A).")
@click.option("--window-key", metavar="KEY", default="", callback=_key, help="After tmux's prefix (W).")
def command(
    names: tuple[str, ...],
    dry_run: bool,
    yes: bool,
    undo: bool,
    switch: bool,
    chronicle: str,
    popup_key: str,
    window_key: str,
) -> None:
    """Set up this host: show a plan, then apply it. Safe to repeat.

    \b
    Name the parts, or get all that the host supports:
      settings  the chronicle and your exported settings, in config.toml
      plugins   the four Claude Code plugins
      agents    Pi, Codex and Gemini, where they are installed
      tmux      a resident console, its popup and window, and the status segment
      boot      tmux, its layout and its agents return after a reboot
    """
    output.heed_settings()
    if undo and (switch or chronicle or popup_key or window_key):
        raise click.UsageError("--undo takes only parts, --dry-run and --yes.")
    asking = not (yes or dry_run) and sys.stdin.isatty()
    wishes = Wishes(
        chronicle and os.path.abspath(os.path.expanduser(chronicle)),
        popup_key,
        window_key,
        accepts=lambda offer: switch or (asking and _asks(f"{_offered(offer)}\nSwitch?")),
    )
    parts = setup_parts.plan_undo(names) if undo else setup_parts.plan(names, wishes)
    _show(parts, undo)
    failures = [part.failure for part in parts if part.failure]
    if not any(part.changes for part in parts):
        output.say("Nothing to undo." if undo else "\nNothing was changed.")
    elif dry_run:
        _restarts(parts, "These Claude Code sessions would need a restart:")
        output.say("\nThis is a dry run: nothing was changed.")
    elif not yes and not asking:
        raise Problem("nothing was changed, because there is no terminal to ask in", "Pass --yes.")
    elif not yes and not _asks("\nUndo these?" if undo else "\nApply these?"):
        raise Problem("nothing was changed")
    else:
        failed = setup_parts.undo(parts, output.say) if undo else setup_parts.apply(parts)
        _restarts(parts, "Restart these Claude Code sessions now; plugins load when one starts:")
        output.say()
        if os.path.isdir(change_log.backups()):
            output.say(f"Your files as they were are in {places.shorten(change_log.backups())}.")
        for failure in failed:
            output.warn(f"✗ {failure}")
        if failures := failures + failed:
            output.warn("Not everything was done. Correct the cause, and run this again.")
        else:
            output.say("Undone." if undo else "Done. `miadi-console doctor` checks the host.")
    for part in () if dry_run else parts:
        if not any(failure.startswith(f"{part.name}:") for failure in failures):
            for words in part.how_to_use:
                output.say(words)
    if failures:
        sys.exit(1)
