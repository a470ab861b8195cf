"""Secrets become `[redacted]`; their names and everything else stay.

Hooks import this. A rule's module is loaded, and its patterns compiled, only where its cue occurs.
"""

from __future__ import annotations

from functools import lru_cache

from miadi_tui.backends.platform import fields
from miadi_tui.backends.platform.redact import environment, origins, randomness
from miadi_tui.backends.platform.redact.scan import AMONG_WORDS, ANYTHING, MARK, SECRETS, Scan, words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = ["MARK", "origin_of", "redact", "redact_json", "redact_strictly"]

_NAME_CUES = ("token", "secret", "pass", "pw", "psk", "mdp", "key", "auth", "credential")
_CALL_CUES = ("auth", "login", "credential", "connect")
_PLACE_CUES = (*_CALL_CUES, "passwd", "@tcp(", ":5432:", "pgpass", "sqlplus", "securestring")
_PROGRAM_CUES = ("curl", "mysql", "mariadb", "mongo", "-cli", "login", "sshpass")
# Cue, module, function. A rule is called at each cue, and answers where to look for the next.
_RULES = (
    *((cue, "assignments", "named") for cue in _NAME_CUES),
    *((cue, "nearby", "password") for cue in ("pass", "pw", "mdp", "cred", "login")),
    *((cue, "structure", "manifest") for cue in ("kind: secret", 'kind":')),
    *((cue, "structure", "sibling") for cue in ('value":', "value: ")),
    *((cue, "output", "pasted") for cue in ("$", "~")),  # one character is found far sooner than two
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
_CUES = list(dict.fromkeys(cue for cue, _, _ in _RULES))
_PARTS = {cue: next((part for part in _CUES[:at] if part in cue), "") for at, cue in enumerate(_CUES)}
_OF_IDS_AND_TIMES = "0123456789abcdef-:.TZ"
_SHORT = 64
_BRIEF = 500  # in a text shorter than this, trying a rule costs more than looking for its cue
# The keys under which a tool's output, or a file's content, stands.
_OUTPUTS = words(
    "stdout stderr output fullOutput content text error tool_response toolUseResult lines "
    "old_string new_string oldString newString originalFile"
)


def _places(lower: str, cue: str, known: dict[str, list[int]]) -> list[int]:
    """Looking for cues is half the work, and many hold an earlier one."""
    if part := _PARTS[cue]:
        shift = cue.index(part)
        return [at - shift for at in known[part] if at >= shift and lower.startswith(cue, at - shift)]
    found, at = [], -1
    while (at := lower.find(cue, at + 1)) >= 0:
        found.append(at)
    return found


def _spans(scan: Scan, text: str, expected: int) -> list[tuple[int, int]]:
    if expected >= SECRETS:
        from miadi_tui.backends.platform.redact import output

        (output.printed if expected == SECRETS else output.passwords)(scan, 0, len(text))
    elif expected:
        scan.expect(0, len(text), expected)
    environment.find(scan, text)
    places: dict[str, list[int]] = {}
    rules = _RULES if text.strip(_OF_IDS_AND_TIMES) else ()
    if len(lower := scan.lower) < _BRIEF:
        rules = tuple([rule for rule in rules if rule[0] in lower])
    for cue, module, function in rules:
        if cue not in places:
            places[cue] = _places(lower, cue, places)
        if places[cue]:
            rule, done = getattr(__import__(f"{__name__}.{module}", fromlist=[function]), function), 0
            for at in places[cue]:
                if at >= done:
                    done = rule(scan, at)
    randomness.find(scan)  # last, since the rules say where secrets are expected
    return scan.merged()


def _hide(
    text: str, label: str = "", expected: int = ANYTHING, *, by_line: bool = False, strict: bool = False
) -> str:
    pieces: list[str] = []
    done = 0
    for start, end in _spans(Scan(text, label, strict=strict), text, expected):
        pieces += text[done:start], MARK + ("\n" + MARK) * (text.count("\n", start, end) if by_line else 0)
        done = end
    return "".join([*pieces, text[done:]]) if pieces else text


_hide_short = lru_cache(4096)(_hide)  # keys and small values repeat from record to record


def _string(text: str, label: str = "", expected: int = ANYTHING) -> str:
    return (_hide_short if len(text) < _SHORT else _hide)(text, label, expected)


def redact(text: str) -> str:
    """Linear in the length of `text`. Redact first and cut afterwards: half a secret may not be known."""
    return _string(text)


def redact_strictly(text: str) -> str:
    """For what leaves the user's own files: nothing random stays, not even a UUID or a commit."""
    return _hide(text, strict=True)


def origin_of(call: object) -> str:
    """The command that a tool's input runs, or the file that it names."""
    return fields.text(call, "command") or "/".join(
        fields.text(call, "file_path", "filePath").split("/")[-2:]
    )


def redact_json(value: Any, origin: str = "") -> Any:
    """A decoded JSON value with every string redacted, in the light of the structure around it.

    `origin` is the command or file behind any output in it. A value that holds its own call needs none.
    """
    return _value(value, "", origins.expected(origin) if origin else ANYTHING)


def _value(value: Any, key: str, expected: int) -> Any:
    if isinstance(value, str) and key == "command" and expected == SECRETS and "git" not in value:
        return _string(value, key, AMONG_WORDS)
    if isinstance(value, str):
        return _string(value, key, expected if key in _OUTPUTS else ANYTHING)
    if isinstance(value, dict):
        return _object(value, key, expected)
    if not isinstance(value, list):
        return value
    if len(value) > 1 and all(isinstance(item, str) for item in value):
        return _words(value, key, expected if key in _OUTPUTS else ANYTHING)
    return [_value(item, key, expected) for item in value]


def _object(value: dict[str, Any], parent: str, expected: int) -> dict[str, Any]:
    if origin := origin_of(value.get("tool_input")) or origin_of(value):
        expected = origins.expected(origin)
    label = fields.text(value, "name", "key", "Name", "Key") or parent
    if value.get("sensitive") is True or value.get("Type") == "SecureString":
        label = "password"
    clean = {}
    for key, item in value.items():
        if key in ("data", "stringData") and value.get("kind") == "Secret" and isinstance(item, dict):
            clean[key] = dict.fromkeys(item, MARK)
        else:
            clean[_string(key)] = _under(label if key in ("value", "Value") else key, item, expected)
    return clean


@lru_cache(4096)
def _telling(name: str) -> bool:
    return len(name) < _SHORT and any(cue in name.lower() for cue in (*_NAME_CUES, "cookie"))


def _under(name: str, value: Any, expected: int = ANYTHING) -> Any:
    if not _telling(name):
        return _value(value, name, expected)
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return _words([str(_field(name, item)) for item in value], name, ANYTHING)
    return _value(_field(name, value), name, expected)


def _field(name: str, value: object) -> object:
    if name.lower() in ("cookie", "set-cookie", "--cookie") and isinstance(value, str) and "=" in value:
        return redact(f"cookie: {value}").removeprefix("cookie: ")
    from miadi_tui.backends.platform.redact import assignments

    return assignments.field(name, value)


def _words(items: list[str], key: str, expected: int) -> list[str]:
    """A command's arguments or a file's lines: each is read with those around it."""
    items = [
        _under(before, item) if before.startswith("--") and _flag_takes(before, item) else item
        for before, item in zip(["", *items], items, strict=False)
    ]
    lines = iter(_hide("\n".join(items), key, expected, by_line=True).split("\n"))
    return ["\n".join(next(lines) for _ in range(item.count("\n") + 1)) for item in items]


def _flag_takes(flag: str, word: str) -> bool:
    return _telling(flag) and "=" not in flag and not word.startswith("--")
