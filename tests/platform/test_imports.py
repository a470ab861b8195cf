"""Imports are most of a short command's cost, and of the console's launch."""

import sys

import pytest

from miadi_tui.items import systems

INTERFACE = {"textual", "rich", "click"}
HEAVY = {"pygit2", "httpx", "libtmux", "starlette", "psutil", "sqlite3", "markdown_it"}
EVERY_TURN = ("binding_triggers", "feedback", "archive")


@pytest.mark.parametrize(
    ("modules", "unwanted"),
    [
        (
            ["hooks.capture", *(f"backends.capture.{step}" for step in EVERY_TURN)],
            INTERFACE | HEAVY | {"typing", "pathlib", "tomllib", "subprocess"},
        ),
        (["hooks.approval", "hooks.ava", "hooks.mia", "backends.approvals.consoles"], INTERFACE | HEAVY),
        (["cli.main", "cli.mia_listen", "cli.ava_diary"], HEAVY | {"textual", "rich"}),
        (["app", *(f"items.{name}" for name in systems.NAMES)], HEAVY),
    ],
    ids=["per-tool and per-turn hooks", "other hooks", "commands", "console"],
)
def test_a_module_loads_only_what_it_needs(sandbox, modules, unwanted):
    script = "import sys; before = set(sys.modules)\n"
    script += (
        "".join(f"import miadi_tui.{module}\n" for module in modules) + "print(*set(sys.modules) - before)"
    )
    assert set(sandbox.run(sys.executable, "-c", script).stdout.split()) & unwanted == set()
