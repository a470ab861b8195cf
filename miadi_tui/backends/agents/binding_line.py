"""The line that binds a session to its process and its pane: the one record that is written and read."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from miadi_tui.backends.platform import fields

VERSION = 1
ATTACHED = "attach"  # the source of a line that we write for a viewer of a background session
_NULL_IF_EMPTY = ("pid", "name", "tmux", "team", "episode", "tmux_server")
_LEFT_OUT_IF_EMPTY = ("mission", "account_person", "tmux_gone", "withheld")


class BindingLine(NamedTuple):
    """Its fields are the line's keys: the kit's in the kit's order, then what a restore also needs."""

    at: str = ""
    event: str = ""
    source: str = ""
    agent: str = ""
    session_id: str = ""
    cwd: str = ""
    transcript_path: str = ""
    host: str = ""
    pid: int = 0
    argv: tuple[str, ...] = ()
    launch_alias: str = ""
    name: Mapping[str, Any] = {}  # name, source, since, former
    tmux: Mapping[str, Any] = {}  # session, window, pane, pane_id, socket
    team: Mapping[str, Any] = {}  # id, source
    episode: Mapping[str, Any] = {}  # id, source
    mission: Mapping[str, Any] = {}
    account_person: str = ""
    tmux_gone: str = ""  # pane or server
    version: int = VERSION
    pid_start: str = ""
    boot_id: str = ""
    tmux_server: Mapping[str, Any] = {}  # pid, started, and group if its session is in one
    project_dir: str = ""
    headless: bool = False
    env: Mapping[str, Any] = {}
    withheld: tuple[str, ...] = ()  # a mark of each secret that its provider needs

    def stored(self) -> dict[str, Any]:
        return {
            key: list(value)
            if key in ("argv", "withheld")
            else (value or None)
            if key in _NULL_IF_EMPTY
            else value
            for key, value in self._asdict().items()
            if value or key not in _LEFT_OUT_IF_EMPTY
        }

    @classmethod
    def read(cls, stored: dict[str, Any]) -> "BindingLine":
        """Anyone may have written a line, so a field of the wrong type is empty."""
        return cls._make([check(stored, key) for key, check in _CHECKS])


_BY_TYPE: dict[type, Callable[[Any, str], Any]] = {
    str: fields.text,
    int: fields.whole,
    dict: fields.part,
    tuple: fields.words,
    bool: lambda record, key: record.get(key) is True,
}
_CHECKS = [(key, _BY_TYPE[type(empty)]) for key, empty in BindingLine._field_defaults.items()]
