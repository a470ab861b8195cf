"""The top-level fields of a YAML header that people type, as text.

Each goes to the parser by itself, so a line that is not YAML costs no other field, and stands as written.
A plain line needs no parser, which takes a tenth of a short command's time to load.
"""

import json
import re
from contextlib import suppress
from itertools import islice

_KEY = re.compile(r"""^["']?([A-Za-z_][\w-]*)["']?[ \t]*:""", re.MULTILINE)


def _parsed(value: str) -> str | None:
    import yaml

    # As events, so that nothing is converted, and no nesting or alias is followed.
    with suppress(yaml.YAMLError, ValueError, OverflowError):
        match list(islice(yaml.parse(f"key: {value}", yaml.BaseLoader), 4, 6)):
            case [yaml.ScalarEvent(value=text), yaml.MappingEndEvent()]:
                return str(text).strip()
    return None


def _text(value: str, comments: bool) -> str:
    written = value.strip()
    if written.startswith('"'):
        with suppress(ValueError):  # PyYAML leaves the halves of an escaped emoji apart
            return str(json.loads(written))
    plain = "\n" not in written and not written.startswith(("'", '"', "|", ">"))
    if plain and not (comments and "#" in written):
        return written
    parsed = _parsed(value)
    return value.partition("\n")[0].strip() if parsed is None else parsed


def read(source: str, *only: str, comments: bool = True) -> dict[str, str]:
    """By key in lower case. Without `comments`, a `#` in a plain line is part of its value."""
    _, *found = _KEY.split(source)
    values = dict(zip(map(str.lower, found[::2]), found[1::2], strict=True))
    return {key: _text(value, comments) for key, value in values.items() if not only or key in only}
