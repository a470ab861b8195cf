"""The one registry of actions. Keys, footer, help, palette and remapping all read it."""

from collections.abc import Collection
from contextvars import ContextVar
from enum import StrEnum

from miadi_tui.backends.platform import settings
from miadi_tui.items import systems

REGISTRY: dict[str, "Action"] = {}
_remapped: dict[str, tuple[str, ...]] = {}
keys_apply = ContextVar("keys_apply", default=True)  # not on a thread that serves a phone or another host


class Role(StrEnum):
    """What a key does at the list. The letters spell a pattern in `screens/key_intent.py`."""

    DOWN = "j"
    MOVE = "m"
    SCREEN = "s"
    SELECT = "c"
    WRITE = "w"  # opens something that takes text, and commits nothing
    EXPLAIN = "e"
    ACT = "a"
    NONE = "-"


class Action:
    """Something a key does. Its name is what `[keys]` in config.toml remaps.

    One that is `abrupt` asks nothing and cannot be undone, so its key does not count inside a word.
    """

    def __init__(self, name: str, *keys: str, role: Role = Role.ACT, abrupt: bool = False) -> None:
        assert name not in REGISTRY, f"two actions are named {name}"
        self.name, self.default_keys, self.role, self.abrupt = name, keys, role, abrupt
        REGISTRY[name] = self

    @property
    def keys(self) -> tuple[str, ...]:
        if self.name in _remapped:
            return _remapped[self.name]
        return tuple(
            key for key in self.default_keys if not any(key in taken for taken in _remapped.values())
        )

    @property
    def key(self) -> str:
        """The one to show."""
        return next(iter(self.keys), "")


def hinted(words: str, hint: str) -> str:
    """The hint names our keys, so only a user who has them gets it."""
    return f"{words} {hint}".strip() if keys_apply.get() else words


def role_of(key: str) -> Role:
    roles = [action.role for action in list(REGISTRY.values()) if key in action.keys]
    return Role.WRITE if Role.WRITE in roles else next(iter(roles), Role.NONE)


def remap(named_keys: Collection[str]) -> None:
    """Read `[keys]`. A key given to one action is taken from any other that has it by default."""
    _remapped.clear()
    for name, value in settings.table("keys").items():
        keys = value if isinstance(value, list) else [value]
        keys = [key.lower() if isinstance(key, str) and len(key) > 1 else key for key in keys]
        if all(isinstance(key, str) and (len(key) == 1 or key in named_keys) for key in keys):
            _remapped[name] = tuple(keys)
        else:
            settings.mistake(
                "keys", name, f"{value!r} is not a key", 'Write one such as "x", "ctrl+x" or "f5".'
            )


def check_remapped_names() -> None:
    """Only once every screen has registered its actions."""
    settings.refuse_unknown("keys", _remapped, REGISTRY)


SCREENS = {name: Action(name, str(number), role=Role.SCREEN) for number, name in enumerate(systems.NAMES, 1)}
DOWN, UP = Action("down", "j", "down", role=Role.DOWN), Action("up", "k", "up", role=Role.MOVE)
FIRST, LAST = Action("first", "g", "home", role=Role.MOVE), Action("last", "G", "end", role=Role.MOVE)
PAGE_DOWN = Action("page_down", "pagedown", role=Role.MOVE)
PAGE_UP = Action("page_up", "pageup", role=Role.MOVE)
READ_ON = Action("read_on", "ctrl+d", "J", role=Role.MOVE)
READ_BACK = Action("read_back", "ctrl+u", "K", role=Role.MOVE)
PANE, SELECT = Action("pane", "tab", "shift+tab", role=Role.MOVE), Action("select", "space", role=Role.SELECT)
FILTER, CLEAR = Action("filter", "/", role=Role.WRITE), Action("clear", "escape", role=Role.SELECT)
HELP, MESSAGES = Action("help", "?", role=Role.EXPLAIN), Action("messages", "!", role=Role.EXPLAIN)
PALETTE, QUIT = Action("palette", "ctrl+p", role=Role.WRITE), Action("quit", "q", "ctrl+c")
NEXT, SEARCH, FOLLOW = Action("next", "n"), Action("search", "s", role=Role.WRITE), Action("follow", "o")
DOCTOR, NEW_AGENT = Action("doctor", "D"), Action("new_agent", "N", role=Role.WRITE)

# These mean the same on every screen that offers them.
OPEN = Action("open", "enter")
MARK, UNDO = Action("mark", "m"), Action("undo", "u")
REPLY, SEND = Action("reply", "r", role=Role.WRITE), Action("send", "ctrl+s")
EDIT, COPY = Action("edit", "e"), Action("copy", "y")
COMMIT, PUSH = Action("commit", "c"), Action("push", "p")
RETRY, DISMISS = Action("retry", "R"), Action("dismiss", "x")
SHOW_ALL = Action("show_all", "a")
ALLOW = Action("allow", "A")
