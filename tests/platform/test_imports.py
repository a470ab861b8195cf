"""Imports are most of a short command's cost, and of the console's launch."""

import ast
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import miadi_tui
from miadi_tui.items import systems

INTERFACE = {"textual", "rich", "click"}
HEAVY = {"pygit2", "httpx", "libtmux", "starlette", "psutil", "sqlite3", "markdown_it"}
EVERY_TURN = ("turn_events", "binding_triggers", "feedback", "archive")


@pytest.mark.parametrize(
    ("modules", "unwanted"),
    [
        (
            ["hooks.capture", *(f"backends.capture.{step}" for step in EVERY_TURN)],
            INTERFACE | HEAVY | {"typing", "pathlib", "tomllib", "subprocess"},
        ),
        (
            ["hooks.approval", "hooks.ava", "hooks.mia", "backends.platform.published_counts"],
            INTERFACE | HEAVY,
        ),
        (["hooks.agent"], INTERFACE | HEAVY | {"dataclasses", "shutil"}),
        (["cli.main", "cli.mia_listen", "cli.ava_diary"], HEAVY | {"textual", "rich"}),
        (["backends.network.client", "backends.phone.service_calls"], INTERFACE),
        (["app", *(f"items.{name}" for name in systems.NAMES)], HEAVY),
        (["app", "items.now", "items.takes"], {"miadi_tui.backends.agents.registry"}),
    ],
    ids=[
        "per-tool and per-turn hooks",
        "other hooks",
        "other agents",
        "commands",
        "HTTP clients",
        "console",
        "Now",
    ],
)
def test_a_module_loads_only_what_it_needs(sandbox, modules, unwanted):
    script = "import sys; before = set(sys.modules)\n"
    script += (
        "".join(f"import miadi_tui.{module}\n" for module in modules) + "print(*set(sys.modules) - before)"
    )
    assert set(sandbox.run(sys.executable, "-c", script).stdout.split()) & unwanted == set()


def test_no_module_imports_itself_by_any_path():
    """Imports inside functions, and those for types alone, count too."""
    root = Path(miadi_tui.__file__).parent
    paths = {
        ".".join(path.relative_to(root.parent).with_suffix("").parts).removesuffix(".__init__"): path
        for path in root.rglob("*.py")
    }

    def imported(path):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (each.name for each in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{path} has a relative import"
                for each in node.names:
                    yield name if (name := f"{node.module}.{each.name}") in paths else node.module

    graph = {module: paths.keys() & imported(path) for module, path in paths.items()}
    assert "miadi_tui.backends.platform.files" in graph["miadi_tui.backends.platform.store"]
    TopologicalSorter(graph).prepare()  # raises with the cycle
