"""Secrets become `[redacted]`; their names and everything else stay.

Hooks import this. A rule's module is loaded, and its patterns compiled, only where its cue occurs.
"""

from __future__ import annotations

from functools import lru_cache

from miadi_tui.backends.platform.redact import environment, tokens
from miadi_tui.backends.platform.redact.scan import MARK, Scan, pattern

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = ["MARK", "redact", "redact_json", "redact_strictly"]

_NAME_CUES = ("token", "secret", "pass", "pw", "psk", "mdp", "key", "auth", "credential")
_CALL_CUES = ("auth", "login", "credential", "connect")
_PLACE_CUES = (*_CALL_CUES, "passwd", "@tcp(", ":5432:", "sqlplus", "securestring")
_PROGRAM_CUES = ("curl", "mysql", "mariadb", "mongo", "-cli", "login", "sshpass")
# Cue, module, function. A rule is called at each cue, and answers where to look for the next.
_RULES = (
    *((cue, "assignments", "named") for cue in _NAME_CUES),
    *((cue, "nearby", "password") for cue in ("pass", "pw", "mdp", "cred", "login")),
    ("kind: secret", "tables", "manifest"),
    ("private key", "blocks", "armoured"),
    ("private-lines:", "blocks", "putty"),
    ("://", "web", "url"),
    ("bearer", "web", "bearer"),
    ("cookie", "web", "cookie"),
    ("identified ", "commands", "sql"),
    *((cue, "commands", "piped") for cue in ("sudo -s", "stdin", "with-token")),
    *((cue, "commands", "positional") for cue in _PLACE_CUES),
    *((cue, "commands", "command") for cue in _PROGRAM_CUES),
    (" -", "commands", "flagged"),
)
_PARTS = {cue: [part for part, _, _ in _RULES if part in cue] for cue, _, _ in _RULES}
_OF_IDS_AND_TIMES = "0123456789abcdef-:.TZ"
_SHORT = 64


def _spans(text: str) -> list[tuple[int, int]]:
    scan = Scan(text)
    tokens.find(scan)
    environment.find(scan, text)
    absent: set[str] = set()  # looking for cues is half the work, and many hold an earlier one
    for cue, module, function in _RULES if text.strip(_OF_IDS_AND_TIMES) else ():
        if not absent.isdisjoint(_PARTS[cue]) or (at := scan.lower.find(cue)) < 0:
            absent.add(cue)
            continue
        rule = getattr(__import__(f"{__name__}.{module}", fromlist=[function]), function)
        while at >= 0:
            at = scan.lower.find(cue, max(rule(scan, at), at + 1))
    return scan.merged()


def _hide(text: str, *, by_line: bool = False) -> str:
    pieces: list[str] = []
    done = 0
    for start, end in _spans(text):
        pieces += text[done:start], MARK + ("\n" + MARK) * (text.count("\n", start, end) if by_line else 0)
        done = end
    return "".join([*pieces, text[done:]]) if pieces else text


_hide_short = lru_cache(4096)(_hide)  # keys and small values repeat from record to record


def redact(text: str) -> str:
    """Linear in the length of `text`. Redact first and cut afterwards: half a secret may not be known."""
    return _hide_short(text) if len(text) < _SHORT else _hide(text)


def redact_json(value: Any) -> Any:
    """A decoded JSON value with every string redacted, in the light of the key or flag before it."""
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, dict):
        label = value.get("name") or value.get("key") or value.get("Name") or value.get("Key")
        return {
            redact(key): _under(label if key in ("value", "Value") and isinstance(label, str) else key, item)
            for key, item in value.items()
        }
    if not isinstance(value, list):
        return value
    if len(value) > 1 and all(isinstance(item, str) for item in value):
        return _words(value)
    return [redact_json(item) for item in value]


@lru_cache(4096)
def _telling(name: str) -> bool:
    return len(name) < _SHORT and any(cue in name.lower() for cue in (*_NAME_CUES, "cookie"))


def _under(name: str, value: Any) -> Any:
    if not _telling(name):
        return redact_json(value)
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return _words([str(_field(name, item)) for item in value])
    return redact_json(_field(name, value))


def _field(name: str, value: object) -> object:
    if name.lower() in ("cookie", "set-cookie", "--cookie") and isinstance(value, str) and "=" in value:
        return redact(f"cookie: {value}").removeprefix("cookie: ")
    from miadi_tui.backends.platform.redact import assignments

    return assignments.field(name, value)


def _words(items: list[str]) -> list[str]:
    """A command's arguments or a file's lines: each is read with those around it."""
    items = [
        _under(before, item) if before.startswith("--") and _flag_takes(before, item) else item
        for before, item in zip(["", *items], items, strict=False)
    ]
    lines = iter(_hide("\n".join(items), by_line=True).split("\n"))
    return ["\n".join(next(lines) for _ in range(item.count("\n") + 1)) for item in items]


def _flag_takes(flag: str, word: str) -> bool:
    return _telling(flag) and "=" not in flag and not word.startswith("--")


def redact_strictly(text: str) -> str:
    """For what leaves the user's own files: nothing random stays, not even a UUID or a hash."""
    return pattern(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{16,}").sub(MARK, redact(text))
