"""The `boot` part: tmux starts, its layout returns, and then its agents."""

import os
import re
import shlex
from dataclasses import dataclass

from miadi_tui.backends.agents import capture_paths
from miadi_tui.backends.agents.claude import claude_settings
from miadi_tui.backends.platform import places, tmux, user_file
from miadi_tui.backends.setup import resurrect, saved_screens, systemd, tmux_config, tmux_part
from miadi_tui.backends.setup.change import Change, OwnFile, Part, SwitchOffer, Unsupported, Wishes
from miadi_tui.backends.setup.change_log import ChangeLog
from miadi_tui.backends.setup.plugin_changes import LAUNCHER_VARIABLE
from miadi_tui.backends.setup.resurrect import HOOK, LAYOUT, RESURRECT, SAVE_SCRIPT, SOCKET
from miadi_tui.backends.setup.tmux_config import quote
from miadi_tui.backends.terminals import settings

OUR_HOOK, TIDE_HOOK = "terminals restore --at-boot", "restore-agents"
OFFER = SwitchOffer(
    "restore",
    "Have miadi-console bring the agents back at boot, in place of tide?",
    ["tide's closing of sessions that you had closed since the last save; ours asks first"],
)
_REPLACED = "@miadi-replaced-hook"
_SCREENS, _AREA = "@resurrect-capture-pane-contents", "@resurrect-pane-contents-area"
_BEFORE_SCREENS, _PRIVATELY = "@resurrect-hook-post-save-layout", "umask 077; "
_KIT_MARKS = ("# miadi-terminal restore", "gaia tmux operator workrooms")
# Where things are. Units see no shell exports, and no secret is among these.
_PLACES = (
    *("CLAUDE_CONFIG_DIR", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"),
    *("TMUX_TMPDIR", "MIADI_HOME", "LANG"),
)


def path() -> str:
    return places.xdg_config(places.APP, "tmux-restore.conf")


def log_path() -> str:
    return places.state("boot-restore.log")


def kit_host() -> bool:
    """Whether `miadi-terminal enable restore` has run here."""
    texts = [user_file.read(each).text for each in tmux_config.existing()]
    return any(mark in text for mark in _KIT_MARKS for text in texts) or systemd.enabled(systemd.KIT_SERVER)


def root_assignment() -> tuple[str, str]:
    """Where no variable names the root, the weakest one does, so that a later export still wins."""
    variable = claude_settings.root_variable(claude_settings.hook_environment())
    return variable or capture_paths.ROOT_VARIABLES[-1], claude_settings.capture_root()


def variables() -> dict[str, str]:
    folders = filter(os.path.isabs, os.environ.get("PATH", os.defpath).split(os.pathsep))
    return {
        "PATH": os.pathsep.join(dict.fromkeys(folders)),
        **dict([root_assignment()]),
        LAUNCHER_VARIABLE: places.command(places.APP),
        **{name: os.environ[name] for name in _PLACES if os.environ.get(name)},
    }


def _exports(given: dict[str, str]) -> str:
    return "export " + " ".join(f"{name}={shlex.quote(value)}" for name, value in given.items())


def _hook(given: dict[str, str]) -> str:
    """tmux-resurrect waits for its hook, so the work goes to the background."""
    console, log = f'"${LAUNCHER_VARIABLE}"', shlex.quote(log_path())
    return (
        f"({_exports(given)}; umask 077; mkdir -p {shlex.quote(places.state())}; "
        f"{{ {console} tmux window --restored; {console} {OUR_HOOK}; }} </dev/null >{log} 2>&1 &)"
    )


def _silent(command: str) -> str:
    """tmux waits for all that holds the output open, and would then make its first session too late."""
    return quote(tmux.unheeded(command))


def _layout_lines(given: dict[str, str]) -> list[str]:
    if entry := resurrect.entry(RESURRECT):
        load = [f"  run-shell {_silent(shlex.quote(entry))}"]
    else:  # without its loader, which would take two keys
        load = [f"  set-option -g {name} {quote(path)}" for name, path in resurrect.our_scripts().items()]
    socket = f"{os.path.realpath(given.get('TMUX_TMPDIR', '/tmp'))}/tmux-{os.getuid()}/default"
    started = f'{_exports(given)}; "${LAUNCHER_VARIABLE}" tmux started'
    return [
        f"if-shell -F '#{{{SAVE_SCRIPT}}}' '' {{",
        *load,
        "}",
        "# Unless you have chosen, screens are saved, for you alone to read. History would stall tmux.",
        f"if-shell -F '#{{{_SCREENS}}}' '' {{",
        f"  set-option -g {_SCREENS} on",
        f"  set-option -goq {_AREA} visible",
        f"  set-option -gF {_BEFORE_SCREENS} '{_PRIVATELY}#{{?{_BEFORE_SCREENS},#{{{_BEFORE_SCREENS}}},:}}'",
        f"  set-option -g {saved_screens.OURS} on",
        "}",
        "# The layout returns to your default server, however that was started, and to no other.",
        f"set-option -g {SOCKET} {quote(socket)}",
        f"if-shell -F '#{{?{LAYOUT},0,#{{==:#{{socket_path}},#{{{SOCKET}}}}}}}' {{",
        f"  run-shell -b {_silent(started)}",
        "}",
    ]


def _text(given: dict[str, str], on_kit_host: bool) -> str:
    lines = [tmux_config.HEADER]
    if on_kit_host:
        lines += [
            "# Our restore takes the place of tide's.",
            f"if-shell -F '#{{m:*{TIDE_HOOK}*,#{{{HOOK}}}}}' {{",
            f"  set-option -gF {_REPLACED} '#{{{HOOK}}}'",
            f"  set-option -gu {HOOK}",
            "}",
        ]
    lines += [
        "# Once tmux-resurrect has the layout back, the agents follow. A hook of your own runs first.",
        f"if-shell -F '#{{m:*{OUR_HOOK}*,#{{{HOOK}}}}}' '' {{",
        f"  set-option -ga {HOOK} {quote(chr(10) + _hook(given))}",
        "}",
    ]
    if not on_kit_host:
        lines += _layout_lines(given)
    return "\n".join(lines) + "\n"


@dataclass(frozen=True)
class HookLoaded(Change):
    kind = "hook loaded"
    path: str

    def describe(self) -> str:
        return "Load it into tmux, if a server is running"

    def describe_undo(self) -> str:
        return "Take the post-restore hook out of tmux, if a server is running"

    def apply(self) -> None:
        self.revert()
        if tmux_part.running():
            tmux.run("set-option", "-goq", LAYOUT, "settled")  # nothing returns into a server in use
            tmux.run("source-file", tmux_config.unglobbed(self.path))

    def revert(self) -> None:
        if not tmux_part.running():
            return
        unset = [name for name, path in resurrect.our_scripts().items() if tmux.option(name) == path]
        if tmux.option(saved_screens.OURS):
            unset += [saved_screens.OURS, _SCREENS, *[_AREA] * (tmux.option(_AREA) == "visible")]
            theirs = tmux_part.raw_option(_BEFORE_SCREENS).removeprefix(_PRIVATELY)
            tmux.run(
                "set-option", "-g", *(("-u", _BEFORE_SCREENS) if theirs == ":" else (_BEFORE_SCREENS, theirs))
            )
        for name in (*unset, SOCKET, *[LAYOUT] * (tmux.option(LAYOUT) == "settled")):
            tmux.run("set-option", "-gu", name)
        if OUR_HOOK in (hook := tmux_part.raw_option(HOOK)):
            rest = tmux_part.raw_option(_REPLACED) + re.sub(rf"\n.*{OUR_HOOK}.*", "", hook)
            tmux.run("set-option", *(("-g", HOOK, rest) if rest else ("-gu", HOOK)))
            tmux.run("set-option", "-gu", _REPLACED)


@dataclass(frozen=True)
class Reloaded(Change):
    """Comes before the units' files, so that undoing it comes after them."""

    kind = "units reloaded"

    def describe(self) -> str:
        return ""

    def describe_undo(self) -> str:
        return ""

    def apply(self) -> None:
        pass

    def revert(self) -> None:
        if systemd.available():
            systemd.reload()


def _units(part: Part, log: ChangeLog, given: dict[str, str]) -> None:
    names = [systemd.SERVER, systemd.SAVE, systemd.TIMER]
    if systemd.enabled(systemd.CONTINUUM_SERVER):
        part.notes.append(f"Your {systemd.CONTINUUM_SERVER} starts tmux already, and stays.")
        names.remove(systemd.SERVER)
    before = len(part.changes)
    for name in names:
        log.propose(part, systemd.unit_file(name, given))
    if rewritten := len(part.changes) > before:
        part.changes.insert(before, Reloaded())
    part.changes += [
        systemd.Enabled(name)
        for name in names
        if name != systemd.SAVE and (rewritten or not systemd.enabled(name))
    ]


def plan(part: Part, wishes: Wishes, log: ChangeLog) -> None:
    tmux_part.require_tmux()
    if on_kit_host := kit_host():
        part.notes.append("miadi-terminal has set up this host, so its units stay as they are.")
        if not os.path.exists(path()) and not wishes.accepts(OFFER):
            part.offers.append(OFFER)
            return
    elif not systemd.available():
        raise Unsupported(
            "no systemd user manager answers",
            "After a reboot, start tmux and run `miadi-console terminals restore`.",
        )
    given = variables()
    log.propose(
        part, OwnFile(path(), _text(given, on_kit_host), "the layout and its screens return, then the agents")
    )
    part.changes += tmux_config.sourcing(part.name, path())
    if part.changes or (tmux_part.running() and OUR_HOOK not in tmux.option(HOOK)):
        part.changes.append(HookLoaded(path()))
    if not on_kit_host:
        _units(part, log, given)
        if not resurrect.installed():  # last, so that a host with no network gets all the rest
            part.changes.append(resurrect.ResurrectCopy(resurrect.our_copy(), settings.RESURRECT_SOURCE()))
    if not systemd.lingers():
        part.notes.append(f"tmux starts at login, not at boot, until you run:\n  {systemd.linger_command()}")
