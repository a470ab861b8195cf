"""`python -m scripts.reference`: rewrite the tables of commands, settings and keys from the code.

Each page keeps its own text down to `MARK`. All that follows is generated.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any
from unittest.mock import Mock

import click

from miadi_tui.backends.platform.settings import Setting
from miadi_tui.backends.setup.settings_part import every_setting
from miadi_tui.cli import ava_diary, main, mia_listen, miadi_agent, mpn
from miadi_tui.items import actions, systems
from miadi_tui.items.actions import Action
from miadi_tui.items.kinds import KINDS, VIEWS
from miadi_tui.screens import everywhere, moves

FOLDER = Path(__file__).parent.parent / "docs/reference"
MARK = "<!-- The rest is written by `python -m scripts.reference`. -->"
PROGRAMS = {
    "miadi-console": main.console,
    "mia-listen": mia_listen.verbs,
    "ava-diary": ava_diary.ava_diary,
    "mpn": mpn.mpn,
    "miadi-agent": miadi_agent.launcher,
}
# What a reader calls each type of item, where the record's own name would not do.
ITEM_NAMES = {
    "Waiting": "commit or push",
    "DiaryJob": "failed entry",
    "Missed": "session with no entry",
    "Member": "peer",
    "Stranded": "draft",
    "Thread": "conversation",
    "Queued": "queued prompt",
    "Terminal": "agent",
}
# These belong to the keyboard and the composer, which offer them through no item or view.
OTHER_KEYS = {
    actions.HELP: "List the keys of this screen",
    actions.PALETTE: "Find an action by name",
    actions.SEND: "Send what you have written",
}


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def _options(command: click.Command) -> list[tuple[str, str]]:
    options = [each for each in command.params if isinstance(each, click.Option) and each.name != "version"]
    records = filter(None, (each.get_help_record(click.Context(command)) for each in options))
    return [(f"`{flags}`", " ".join(help.split())) for flags, help in records]


def _command_rows(
    command: click.Command, context: click.Context, told: Sequence[tuple[str, str]] = ()
) -> Iterator[tuple[str, str]]:
    """An option that every verb of a group takes is listed once, with the group."""
    verbs = {}
    if isinstance(command, click.Group):
        found = {name: command.get_command(context, name) for name in command.list_commands(context)}
        verbs = {name: verb for name, verb in found.items() if verb and not verb.hidden}
    theirs = [_options(verb) for verb in verbs.values()]
    shared = [option for option in next(iter(theirs), []) if all(option in each for each in theirs)]
    operands = [word for each in command.params for word in each.get_usage_pieces(context)]
    summary = " ".join((command.help or "").split("\n\n")[0].split())
    yield f"**`{' '.join([context.command_path, *operands])}`**", summary
    yield from (option for option in _options(command) if option not in told)
    yield from ((flags, f"With any verb. {help}") for flags, help in shared)
    for name, verb in verbs.items():
        yield from _command_rows(verb, click.Context(verb, context, name), shared)


def commands() -> Iterator[str]:
    for name, program in PROGRAMS.items():
        yield f"## {name}"
        rows = _command_rows(program, click.Context(program, None, name))
        yield table(("Command, then its options", "What it does"), rows)


def _default(setting: Setting[Any]) -> str:
    value = setting.default
    if setting.unset or value in ("", ()):
        return setting.unset
    return f"`{str(value).lower() if isinstance(value, bool) else value}`"


def settings() -> Iterator[str]:
    sections = defaultdict(list)
    for each in every_setting():
        row = (f"`{each.key}`", each.env and f"`{each.env}`", _default(each), each.meaning)
        sections[each.section.name].append(row)
    for name, rows in sections.items():
        yield f"## `[{name}]`"
        yield table(("Key", "Variable", "Default", "Meaning"), rows)


def _key_row(action: Action, help: str) -> tuple[str, str, str]:
    return " ".join(f"`{key}`" for key in action.default_keys), help, f"`{action.name}`"


def _item_name(record: str) -> str:
    return ITEM_NAMES.get(record) or re.sub(r"\B(?=[A-Z])", " ", record).lower()


def keys() -> Iterator[str]:
    for screen in systems.NAMES:
        import_module(f"miadi_tui.items.{screen}")
    board = Mock(residence=None)  # only the descriptions are read
    general = [*moves.moves_on(board), *everywhere.offers_on(board).offers]
    described = [*((each.action, each.help) for each in general), *OTHER_KEYS.items()]
    yield "## Every screen"
    yield table(("Key", "Action", "Name"), (_key_row(*each) for each in described))
    for screen in systems.NAMES:
        offered = {
            _item_name(record.__name__): kind.offers
            for record, kind in KINDS.items()
            if kind.screen == screen and record.__module__.startswith("miadi_tui.")
        }
        rows = [
            (item, *_key_row(offer.action, offer.help))
            for item, offers in [*sorted(offered.items()), ("any", VIEWS[screen].offers)]
            for offer in offers
        ]
        yield f"## {screen.title()}"
        yield table(("On", "Key", "Action", "Name"), rows)


def pages() -> dict[Path, str]:
    written = {}
    for parts in (commands, settings, keys):
        path = FOLDER / f"{parts.__name__}.md"
        written[path] = "\n\n".join([path.read_text("utf-8").partition(MARK)[0] + MARK, *parts()]) + "\n"
    return written


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
