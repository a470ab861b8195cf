"""What every command shares: output that stays text, and errors as one line with an exit code."""

import gc
import json
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

import click

from miadi_tui.backends.platform.problem import Problem, explain, on_mention
from miadi_tui.backends.platform.text import one_line, visible

if TYPE_CHECKING:
    from miadi_tui.backends.platform.settings import Section

HELP = {"help_option_names": ["-h", "--help"], "max_content_width": 100}
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
dry_run_option = click.option("--dry-run", is_flag=True, help="Show the plan, and touch nothing.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Carry out the plan without asking.")


class Group(click.Group):
    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """A verb shows its help before the group's callback runs, which a mistake in the settings ends."""
        name, verb, rest = super().resolve_command(ctx, args)
        if verb and {*ctx.help_option_names} & {*rest} and not ctx.resilient_parsing:
            verb.make_context(name, [*rest], parent=ctx)
        return name, verb, rest


class LazyGroup(Group):
    """Imports a subcommand only when it is used. `homes` gives each one's `module:name` under `cli`."""

    def __init__(self, *arguments: Any, homes: Mapping[str, str], **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._homes = homes

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._homes)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self._homes:
            self.commands = {name: click.Command(name) for name in self._homes}  # for Click's "Did you mean"
            return None
        module, _, name = self._homes[cmd_name].partition(":")
        found: click.Command = getattr(import_module(f"miadi_tui.cli.{module}"), name or "command")
        return found


def say(text: str = "") -> None:
    print(visible(text), flush=True)


def warn(text: str) -> None:
    print(visible(text), file=sys.stderr, flush=True)


def say_json(value: object) -> None:
    print(json.dumps(value), flush=True)


def table(rows: Iterable[Sequence[str]]) -> list[str]:
    """Aligned columns; the last may be long."""
    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) for row in cells]


def say_table(rows: Iterable[Sequence[str]]) -> None:
    for line in table(rows):
        print(line.rstrip())


def heed_settings(*required: "Section") -> None:
    """A mistake in these sections ends the command before it acts. Any other is a warning."""
    for section in required:
        section.require()
    on_mention(lambda mistake: warn(str(mistake)))


def run(command: click.Command, name: str) -> None:
    """Run a program. A `Problem` ends it with its own exit code, and nothing ends it with a traceback."""
    gc.freeze()  # else the collector walks all that was imported at exit: a tenth of a short command's time
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(encoding="utf-8", errors="replace")
    try:
        try:
            sys.exit(command.main(prog_name=name, standalone_mode=False))
        except click.ClickException as error:
            error.show()
            sys.exit(error.exit_code)
    except click.Abort:
        sys.exit(130)
    except Exception as error:
        if os.environ.get("MIADI_CONSOLE_DEBUG"):
            raise
        warn(f"{name}: {explain(error)}")
        sys.exit(error.exit_code if isinstance(error, Problem) else 1)
