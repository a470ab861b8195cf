"""The `tmux` part: the resident console, its window and popup, and the status segment."""

import re
import shutil
from contextlib import suppress
from dataclasses import dataclass
from string import Template

from miadi_tui.backends.platform import places, resident, tmux, user_file
from miadi_tui.backends.platform.attention import POPUPS
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.tmux_status import SEGMENT
from miadi_tui.backends.references.spelling import SCHEME
from miadi_tui.backends.setup import console_window, programs, resident_start, tmux_config
from miadi_tui.backends.setup.change import Change, OwnFile, Part, Unsupported, Wishes
from miadi_tui.backends.setup.change_log import ChangeLog
from miadi_tui.backends.setup.plugin_changes import LAUNCHER_VARIABLE

OLDEST = (3, 2, "a")
KEY = re.compile(r"([CM]-)*([A-Za-z0-9]|F[0-9]{1,2}|Space|Tab|Enter)")
DEFAULT_KEYS = ("A", "W")
STARTS_RESIDENT = f'"${LAUNCHER_VARIABLE}" tmux resident'
_ANY_SEGMENT = re.compile(rf'#\("\${LAUNCHER_VARIABLE}" status --tmux(\) | \|[^)]*\))')
_HOOK = "client-session-changed[73]"
_CLICK = "MouseUp1Pane"
_SHORT_LENGTH = "@miadi-status-right-length"


class _Text(Template):
    delimiter = "%"


# Commands reach the install through a variable, so its path is quoted once and never read as a format.
# They call tmux by its full path, because tmux-continuum takes any process named `tmux` for a second server.
_FILE = _Text(r"""
set-environment -g MIADI_CONSOLE_BIN %program
set-option -g %wanted on

# One console stays running, out of sight. The popup and the window show it.
run-shell -b '%starts_resident >/dev/null 2>&1 || true'

# The keys, unless you have bound them yourself.
if-shell '%popup_key_free' {
  bind-key -N 'miadi-console in a popup' %popup_key run-shell -C %popup
}
if-shell '%window_key_free' {
  bind-key -N 'The miadi-console window' %window_key {
    if-shell -F '%window' {
      run-shell -C 'select-window -t #{s/ .*//:%window}'
    } {
      new-window -n miadi-console /bin/sh -c %view
    }
  }
}

# A click on a Miadi reference opens it, unless you or the kit have bound the click. The pane gets it too.
if-shell '%click_free' {
  bind-key -T root %click {
    if-shell -F '%shows_reference' { run-shell -b '%open_clicked' }
    if-shell -F '#{pane_in_mode}' '' { send-keys -M }
  }
}

# The window opens once a server: now, or when the first client attaches.
if-shell -F '#{session_id}' { run-shell -b '"$MIADI_CONSOLE_BIN" tmux window --behind' }
set-hook -g '%hook' {
  if-shell -F '#{%opened}' '' { run-shell -b '"$MIADI_CONSOLE_BIN" tmux window --behind' }
}

# What awaits you goes first in status-right.
run-shell %segment
if-shell -F '#{e|<:#{status-right-length},100}' {
  set-option -gF %short_length '#{status-right-length}'
  set-option -g status-right-length 100
}
""")
# By way of `run-shell`, which fills in the client: that is the one to move at a jump.
_POPUP = (
    f"set-option -ga {POPUPS} '<#{{client_pid}}>' ; "
    f"display-popup -E -w 90% -h 90% env '{resident.POPUP_CLIENT}=#{{client_name}}' "
    f"/bin/sh -c '{console_window.VIEW}' ; "
    f"set-option -gF {POPUPS} '##{{s/<#{{client_pid}}>//:{POPUPS}}}'"
)
# Python starts only if a reference may be in sight. It gets the place of the click, and never the text.
_SHOWS_REFERENCE = f"#{{||:#{{pane_in_mode}},#{{C/ri:{SCHEME}}}}}"
_CLICKED_LINE = "#{e|-:#{e|+:#{history_size},#{mouse_y}},#{?scroll_position,#{scroll_position},0}}"
_OPEN_CLICKED = (
    f'"${LAUNCHER_VARIABLE}" tmux click #{{pane_id}} #{{mouse_x}} {_CLICKED_LINE} #{{q:client_name}}'
    " >/dev/null 2>&1 || true"
)
_ADD_SEGMENT = (
    't=$(command -v tmux); s=$("$t" -u show-options -gv status-right); '
    f'case $s in *{LAUNCHER_VARIABLE}*) ;; *) "$t" -u set-option -g status-right \'#{SEGMENT}\'"$s" ;; esac'
)


def _if_free(table: str, key: str) -> str:
    """A shell test. It lists the whole table, since tmux 3.7 prints nothing when asked about one key."""
    listed = f'"$(command -v tmux)" list-keys -T {table} | grep -E -e "^bind-key +(-r +)?-T {table} +{key} "'
    return f"! {listed} | grep -qv {LAUNCHER_VARIABLE}"


def path() -> str:
    return places.xdg_config(places.APP, "tmux.conf")


def client_version() -> str:
    return programs.run("tmux", "-V").strip().removeprefix("tmux ")


def too_old(version: str) -> bool:
    found = re.search(r"(\d+)\.(\d+)([a-z]?)", version)
    return (
        found is not None and "openbsd" not in version and (int(found[1]), int(found[2]), found[3]) < OLDEST
    )


def require_tmux() -> None:
    if not shutil.which("tmux"):
        raise Unsupported("tmux is not on PATH", "Install tmux 3.2a or later.")
    if too_old(version := client_version()):
        raise Unsupported(f"tmux is {version}", "Install tmux 3.2a or later.")


def running() -> bool:
    with suppress(tmux.NoServer):
        return bool(shutil.which("tmux") and tmux.server())
    return False


def chosen_keys() -> tuple[str, str]:
    """For the popup and the window, as our file has them."""
    found = re.findall(r"bind-key -N '[^']*' (\S+)", user_file.read(path()).text)
    return (found[0], found[1]) if len(found) == 2 else DEFAULT_KEYS


def bindings(table: str = "prefix") -> dict[str, str]:
    """What each key does, in the running server."""
    return dict(re.findall(rf"-T {table} +(\S+) +(.*)", tmux.text("list-keys", "-T", table)))


def raw_option(name: str) -> str:
    return tmux.run("show-options", "-gqv", name).decode(errors="surrogateescape").removesuffix("\n")


def loaded() -> bool:
    return bool(_ANY_SEGMENT.search(raw_option("status-right")))


@dataclass(frozen=True)
class Loaded(Change):
    kind = "tmux loaded"
    path: str

    def describe(self) -> str:
        return "Load it into tmux and start the resident console, if a server is running"

    def describe_undo(self) -> str:
        return "Take the console, the keys and the status segment out of tmux, if a server is running"

    def apply(self) -> None:
        if running():  # `list-keys` would start a server
            self._unload()
            tmux.run("source-file", tmux_config.unglobbed(self.path))
            resident_start.wait_until_running()
            if tmux.panes():  # the file does this too, but later, when he may be in another session
                console_window.open_behind(restored=False)

    def revert(self) -> None:
        if running():
            self._unload()

    def _unload(self) -> None:
        for table in ("prefix", "root"):
            for key, command in bindings(table).items():
                if LAUNCHER_VARIABLE in command:
                    tmux.run("unbind-key", "-T", table, key)
        if loaded():
            tmux.run("set-option", "-g", "status-right", _ANY_SEGMENT.sub("", raw_option("status-right")))
        if length := tmux.option(_SHORT_LENGTH):
            tmux.run("set-option", "-g", "status-right-length", length)
        for option in (_SHORT_LENGTH, POPUPS, resident_start.WANTED, _HOOK):
            tmux.run("set-option", "-gu", option)
        tmux.run("set-environment", "-gu", LAUNCHER_VARIABLE)
        console_window.close()
        resident_start.stop()


def plan(part: Part, wishes: Wishes, log: ChangeLog) -> None:
    require_tmux()
    earlier = chosen_keys()
    popup_key, window_key = wishes.popup_key or earlier[0], wishes.window_key or earlier[1]
    if popup_key == window_key:
        raise Problem(f"the popup and the window would share the key {popup_key}", "Choose another.")
    text = _FILE.substitute(
        program=tmux_config.quote(places.command(places.APP)),
        starts_resident=STARTS_RESIDENT,
        popup=tmux_config.quote(_POPUP),
        view=tmux_config.quote(console_window.VIEW),
        window=f"#{{W:#{{?{console_window.IS_VIEW},#{{window_id}} ,}}}}",
        segment=tmux_config.quote(_ADD_SEGMENT),
        popup_key=popup_key,
        window_key=window_key,
        click=_CLICK,
        popup_key_free=_if_free("prefix", popup_key),
        window_key_free=_if_free("prefix", window_key),
        click_free=_if_free("root", _CLICK),
        shows_reference=_SHOWS_REFERENCE,
        open_clicked=_OPEN_CLICKED,
        hook=_HOOK,
        wanted=resident_start.WANTED,
        opened=console_window.OPENED,
        short_length=_SHORT_LENGTH,
    )
    purpose = (
        f"a popup on prefix {popup_key}, the console's window on prefix {window_key}, the status segment"
    )
    log.propose(part, OwnFile(path(), tmux_config.HEADER + text, purpose))
    part.changes += tmux_config.sourcing(part.name, path())
    live = running()
    if part.changes or (live and not (loaded() and resident.running())):
        part.changes.append(Loaded(path()))
    if live and LAUNCHER_VARIABLE not in bindings("root").get(_CLICK, LAUNCHER_VARIABLE):
        part.notes.append("A click in a pane is already bound, by you or by the kit, and stays as it is.")
    else:
        mouse = "" if live and tmux.option("mouse") == "on" else " It needs `set -g mouse on` in tmux."
        part.how_to_use.append(f"Click a reference such as miadi-chronicle:349 to open it.{mouse}")
    bound = bindings() if live else {}
    prefix = tmux.option("prefix") if live else "tmux's prefix"
    for key, option, shown in (
        (popup_key, "--popup-key", "a popup"),
        (window_key, "--window-key", "a window"),
    ):
        if LAUNCHER_VARIABLE not in bound.get(key, LAUNCHER_VARIABLE):
            part.notes.append(f"Prefix {key} is taken, and stays as it is. Choose another with {option}.")
        else:
            part.how_to_use.append(f"Press {prefix}, then {key}, for the console in {shown}.")
