"""Another sandbox as another host. No sshd starts its link, so it carries its agents and no approval."""

import shlex
from collections.abc import Mapping
from pathlib import Path

from miadi_tui.demo import stand_in
from miadi_tui.demo.agents import StandIn
from miadi_tui.demo.sandbox import Sandbox

NAME = "ilex"
REPLY = "Retries are in, with back-off, and the tests pass. Shall I open a pull request?"


def reach(sandbox: Sandbox, hosts: Mapping[str, Sandbox]) -> None:
    """Make `ssh HOST COMMAND` run the command in that host's sandbox."""
    cases = [
        f'{name}) cd {far.home} && exec env -i {shlex.join(map("=".join, far.env.items()))} sh -c "$2" ;;'
        for name, far in hosts.items()
    ]
    unknown = '*) echo "ssh: Could not resolve hostname $1" >&2; exit 255 ;;'
    sandbox.program("ssh", "\n".join(["shift $(($# - 2))", 'case "$1" in', *cases, unknown, "esac"]))


def build(sandbox: Sandbox) -> StandIn:
    """Returns an agent that is at work there."""
    far = sandbox.cleanup.enter_context(Sandbox())
    far.env |= {name: value for name, value in sandbox.env.items() if name == stand_in.PACE}
    StandIn(far, "--name", "backups", session="ops", status="idle")
    agent = StandIn(far, "--name", "uploader", session="ops", status="busy")
    reach(sandbox, {NAME: far})
    config = Path(sandbox.env["XDG_CONFIG_HOME"], "miadi-console/config.toml")
    config.parent.mkdir(parents=True, exist_ok=True)
    with config.open("a", encoding="utf-8") as settings:
        settings.write(f'\n[console]\nhosts = ["{NAME}"]\n')
    return agent
