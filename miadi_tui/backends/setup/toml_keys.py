"""One key of a TOML file that the user keeps. Its comments and layout stay as they are."""

import tomlkit

from miadi_tui.backends.platform import user_file
from miadi_tui.backends.platform.problem import Problem


def read(path: str) -> tuple[user_file.UserFile, tomlkit.TOMLDocument]:
    file = user_file.read(path)
    try:
        return file, tomlkit.parse(file.text)
    except tomlkit.exceptions.TOMLKitError as error:
        raise Problem(f"{path}: {error}", "Correct that line.") from None


def put(path: str, name: str, key: str, value: object) -> None:
    file, document = read(path)
    document.setdefault(name, {})[key] = value
    file.save(document.as_string())


def take_back(path: str, name: str, key: str, value: object, before: object, new_table: bool = False) -> None:
    """Unless the user has changed it since. A `new_table` goes too, if nothing is left in it."""
    file, document = read(path)
    if not isinstance(table := document.get(name), dict) or table.get(key) != value:
        return
    if before is None:
        del table[key]
    else:
        table[key] = before
    if new_table and not table and "#" not in document[name].as_string():
        del document[name]
    file.save(document.as_string())
