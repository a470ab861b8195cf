"""An entry's text in any of its shapes: frontmatter, title and body. Every field is optional."""

import re
from typing import NamedTuple

from miadi_tui.backends.platform import yaml_fields

_FRONTMATTER = re.compile(r"\s*---[ \t]*\n((?:.*\n){0,60}?)---[ \t]*(?:\n|\Z)")
_FIELD = re.compile(r"^[A-Za-z_][\w-]*[ \t]*:(?:[ \t]|$)", re.M)
_FENCED = re.compile(r"^[ \t]*(`{3,}(?!.*`)|~{3,}).*?$[\s\S]*?(?:^[ \t]*\1[`~]*[ \t\r]*$|\Z)", re.M)
_TITLE = re.compile(r"^ {0,3}#[^\S\n]+(\S.*)", re.M)


class Parts(NamedTuple):
    fields: dict[str, str]
    body: str


def split(text: str) -> Parts:
    """The kit writes `cwd` unquoted, so a `#` starts no comment."""
    found = _FRONTMATTER.match(text)
    # An entry may also open on a rule, with prose up to the next one.
    if not found or not _FIELD.search(found[1]) or _TITLE.match(found[1].lstrip("\n")):
        return Parts({}, text)
    return Parts(yaml_fields.read(found[1], comments=False), text[found.end() :])


def outside_fences(text: str) -> str:
    return _FENCED.sub("", text) if "```" in text or "~~~" in text else text


def heading(body: str) -> str:
    found = _TITLE.search(outside_fences(body))
    return found[1].strip() if found else ""
