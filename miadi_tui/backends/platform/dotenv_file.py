"""`NAME=VALUE` files, which are read and never run. The parser is slow to load: hooks import this late."""

import io
import re
from typing import NamedTuple

from dotenv.parser import parse_stream

from miadi_tui.backends.platform import files

_EXPANDS = re.compile(r"\$[A-Za-z_{(]")  # in the shell that the kit reads these files with


class Variables(NamedTuple):
    values: dict[str, str]
    warnings: list[str]  # lines that a shell would have read otherwise, and how. They never quote a line


def read(path: str) -> Variables:
    """Values are literal: `$NAME` and `$(command)` stay as written."""
    values, warnings = found = Variables({}, [])
    for key, value, (source, line), error in parse_stream(io.StringIO(files.read_text(path))):
        blank_lines = source[: len(source) - len(source.lstrip())].count("\n")
        where = f"{path}, line {line + blank_lines}"
        if key and value is not None and "=" not in key and "\0" not in source:
            values[key] = value
            if _EXPANDS.search(value) and not source.partition("=")[2].lstrip().startswith("'"):
                warnings.append(f"{where}: {key} is taken as written, since nothing here is expanded or run")
        elif key or error:
            warnings.append(f"{where}: ignored, since it is not NAME=VALUE (quote a value with spaces)")
    return found
