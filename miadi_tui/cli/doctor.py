"""`miadi-console doctor`."""

import sys
from importlib import import_module

import click

from miadi_tui.backends.doctor import all_checks
from miadi_tui.backends.doctor.finding import MARKS, tally
from miadi_tui.backends.platform import settings
from miadi_tui.cli import output
from miadi_tui.items import snoozes, systems
from miadi_tui.items.hosts import checks


def _check_the_console() -> None:
    """The theme and the keys. Only a file that sets them is worth loading the screens for."""
    if settings.table("keys") or "theme" in settings.table("console"):
        from miadi_tui.items import actions
        from miadi_tui.widgets import tones
        from miadi_tui.widgets.keyboard import NAMED_KEYS

        for name in ("screens.keys", *(f"items.{name}" for name in systems.NAMES)):
            import_module(f"miadi_tui.{name}")
        actions.remap(NAMED_KEYS)
        actions.check_remapped_names()
        tones.chosen_theme()


@click.command("doctor")
@output.json_option
def command(as_json: bool) -> None:
    """Check this host, and say how to fix what is wrong. Exits 1 if something is broken."""
    findings = all_checks.examine(_check_the_console, snoozes.read, checks.check)
    if as_json:
        output.say_json([finding._asdict() | {"fix": finding.fix or None} for finding in findings])
    else:
        width = max(len(finding.check) for finding in findings)
        for check, state, evidence, fix in findings:
            lines = f"{evidence}\n→ {fix}" if fix else evidence
            output.say(
                f"{MARKS[state]} {state:8} {check:{width}}  " + lines.replace("\n", "\n" + " " * (width + 13))
            )
        output.say(f"\n{tally(findings)}")
    if any(finding.state == "broken" for finding in findings):
        sys.exit(1)
