"""Where our own files live. Hooks import this, so it deals in strings and loads only `os`."""

import os
import sys

APP = "miadi-console"
PROGRAMS = (APP, "mia-listen", "ava-diary", "mpn", "miadi-agent")


def _xdg(variable: str, default: str, parts: tuple[str, ...]) -> str:
    return os.path.join(os.environ.get(variable) or os.path.expanduser(default), *parts)


def xdg_state(*parts: str) -> str:
    return _xdg("XDG_STATE_HOME", "~/.local/state", parts)


def xdg_config(*parts: str) -> str:
    return _xdg("XDG_CONFIG_HOME", "~/.config", parts)


def xdg_data(*parts: str) -> str:
    return _xdg("XDG_DATA_HOME", "~/.local/share", parts)


def state(*parts: str) -> str:
    """What the kit has no place for, and must not be lost."""
    return xdg_state(APP, *parts)


def cache(*parts: str) -> str:
    """Indexes: deleting one loses nothing."""
    return _xdg("XDG_CACHE_HOME", "~/.cache", (APP, *parts))


def lock(path: str) -> str:
    """The lock for one of our files: beside it, but never in the cache, which may go while it is held."""
    cached = path.startswith(cache(""))
    return (state("locks", path.removeprefix(cache(""))) if cached else path) + ".lock"


def config_file() -> str:
    return xdg_config(APP, "config.toml")


def claude_config(*parts: str) -> str:
    return _xdg("CLAUDE_CONFIG_DIR", "~/.claude", parts)


def command(name: str) -> str:
    """One of our own commands, from this very install, whatever PATH holds."""
    beside_python = os.path.join(os.path.dirname(sys.executable), name)
    if os.path.exists(beside_python):
        return beside_python
    return os.path.join(os.path.dirname(os.path.realpath(sys.argv[0])), name)  # outside a virtual environment


def marketplace() -> str:
    """The folder that holds `plugins/`: inside the package once installed, else the checkout."""
    package = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    packaged = os.path.join(package, "marketplace")
    return packaged if os.path.isdir(packaged) else os.path.dirname(package)


def plugin_file(plugin: str, *parts: str) -> str:
    return os.path.join(marketplace(), "plugins", plugin, *parts)


def shorten(path: "str | os.PathLike[str]") -> str:
    """A path for people to read, with `~` for the home folder."""
    text, home = os.fspath(path), os.path.expanduser("~")
    return "~" + text[len(home) :] if text == home or text.startswith(home + os.sep) else text
