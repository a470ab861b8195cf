"""Completion, in real shells."""

import pytest

from miadi_tui.demo.terminal import SandboxTerminal
from tests.support import tools

pytestmark = pytest.mark.real


@pytest.mark.parametrize(
    ("shell", "before"),
    [("bash --norc", "true"), ("zsh -f", "autoload compinit; compinit -u -D"), ("fish -N", "true")],
)
def test_tab_completes_every_command(sandbox, config, shell, before):
    config("[unclosed")
    name, flag = shell.split()
    (sandbox.home / "tab").write_text(sandbox.run("miadi-console", "completion", name).stdout)
    terminal = SandboxTerminal(sandbox, tools.program(name), flag)
    terminal.type(f"{before}; source ./tab; printf 'load%s\\n' ed\r")
    terminal.wait_for("loaded")
    for typed, rest in (
        ("miadi-console terminals restore --dry", "-run"),
        ("mia-listen awa", "it"),
        ("ava-diary jo", "bs"),
        ("mpn inbox --wa", "it"),
        ("miadi-agent cla", "ude"),
    ):
        terminal.type(f"{typed}\t")
        terminal.wait_for(typed + rest)
        terminal.press("C-u")
