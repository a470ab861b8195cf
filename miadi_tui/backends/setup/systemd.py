"""The user's systemd units: their text, and what systemd says of them."""

import getpass
import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass

from miadi_tui.backends.platform import places
from miadi_tui.backends.setup import programs
from miadi_tui.backends.setup.change import Change, OwnFile
from miadi_tui.backends.setup.tmux_config import HEADER

SERVER, SAVE, TIMER = "miadi-tmux.service", "miadi-tmux-save.service", "miadi-tmux-save.timer"
KIT_SERVER, KIT_TIMER, TIDE = "tmux-server.service", "tmux-save.timer", "tide-runtime.service"
CONTINUUM_SERVER = "tmux.service"

_RUN = """/bin/sh -c 'exec "$$MIADI_CONSOLE_BIN" tmux {}'"""
_SERVER = f"""\
[Unit]
Description=tmux, with its layout and agents restored
StartLimitIntervalSec=1h
StartLimitBurst=3

[Service]
Type=forking
{{environment}}
ExecCondition=/bin/sh -c '! tmux -N has-session 2>/dev/null'
ExecStart=/usr/bin/env tmux new-session -d
ExecStartPost=-{_RUN.format("started")}
ExecStop=-{_RUN.format("save")}
Restart=on-failure
RestartSec=5
# On a slow boot, the usual 90 s would end the server while its layout returns.
TimeoutStartSec=10min
# One pane that runs out of memory must not take the others with it.
OOMPolicy=continue

[Install]
WantedBy=default.target
"""
_SAVE = f"""\
[Unit]
Description=Save the tmux layout

[Service]
Type=oneshot
{{environment}}
ExecStart={_RUN.format("save")}
ExecStart=-{_RUN.format("keep")}
"""
_TIMER = """\
[Unit]
Description=Save the tmux layout every 15 minutes

[Timer]
OnActiveSec=2min
OnUnitActiveSec=15min

[Install]
WantedBy=timers.target
"""
_UNITS = {
    SERVER: (_SERVER, "starts tmux at boot"),
    SAVE: (_SAVE, "saves the layout"),
    TIMER: (_TIMER, "every 15 minutes"),
}


def unit_path(name: str) -> str:
    return places.xdg_config("systemd", "user", name)


def assignment(name: str, value: str) -> str:
    escaped = re.sub(r'[\\"]', r"\\\g<0>", value).replace("%", "%%").replace("\n", "\\n")
    return f'Environment="{name}={escaped}"'


def unit_file(name: str, variables: Mapping[str, str]) -> OwnFile:
    text, purpose = _UNITS[name]
    environment = "\n".join(assignment(*pair) for pair in variables.items())
    return OwnFile(unit_path(name), HEADER + text.format(environment=environment), purpose)


def available() -> bool:
    return not programs.attempt("systemctl", "--user", "show-environment").code


def stopping() -> bool:
    """Whether the machine is shutting down, or the user's own manager is."""
    states = (programs.attempt("systemctl", scope, "is-system-running") for scope in ("--user", "--system"))
    return any(state.output.strip() == "stopping" for state in states)


def enabled(name: str) -> bool:
    return programs.attempt("systemctl", "--user", "is-enabled", name).output.strip() == "enabled"


def environment(name: str) -> dict[str, str]:
    """What a unit is given: the manager's variables, then its own."""
    shown = programs.attempt("systemctl", "--user", "show-environment").output.split("\n")
    own = programs.attempt("systemctl", "--user", "show", "--value", "--property=Environment", name).output
    return {word.partition("=")[0]: word.partition("=")[2] for word in (*shown, *shlex.split(own))}


def lingers() -> bool:
    shown = programs.attempt("loginctl", "show-user", str(os.getuid()), "--property=Linger")
    return shown.output.strip().endswith("yes")


def linger_command() -> str:
    return f"sudo loginctl enable-linger {shlex.quote(getpass.getuser())}"


def reload() -> None:
    programs.run("systemctl", "--user", "daemon-reload")


@dataclass(frozen=True)
class Enabled(Change):
    """Only a timer is started or stopped: the service is the user's tmux server."""

    kind = "unit enabled"
    name: str

    @property
    def _now(self) -> list[str]:
        return ["--now"] if self.name.endswith(".timer") else []

    def describe(self) -> str:
        return f"Enable {self.name}" + ("" if self._now else ", from the next boot")

    def describe_undo(self) -> str:
        return f"Disable {self.name}" + ("" if self._now else "; tmux keeps running")

    def apply(self) -> None:
        reload()
        programs.run("systemctl", "--user", "enable", *self._now, self.name)

    def revert(self) -> None:
        if os.path.exists(unit_path(self.name)):
            programs.run("systemctl", "--user", "disable", *self._now, self.name)
