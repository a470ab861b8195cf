"""The `plugins` part, and the sessions that have yet to load them."""

import os
import shlex
import shutil
import sys
from contextlib import suppress

from miadi_tui.backends.agents.claude import capture_health, claude_plugins, claude_sessions, claude_settings
from miadi_tui.backends.platform import places, processes, tmux
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.setup import kit_plugins, outdated
from miadi_tui.backends.setup.change import Part, SwitchOffer, Unsupported, Wishes
from miadi_tui.backends.setup.change_log import ChangeLog
from miadi_tui.backends.setup.plugin_changes import (
    LAUNCHER_VARIABLE,
    KitHooks,
    LauncherVariable,
    Marketplace,
    Plugin,
)

NAMES = (capture_health.PLUGIN, "mia-episode-companion", "ava-companion", "miadi-pi-network")


def ours(name: str) -> str:
    return f"{name}@{places.APP}"


def _launcher_finds_us() -> bool:
    """By the launcher's own order. The PATH of an activated virtual environment will not last."""
    named = claude_settings.variables().get(LAUNCHER_VARIABLE)
    path = os.environ.get("PATH", "").split(os.pathsep)
    if os.environ.get("VIRTUAL_ENV"):
        path = [folder for folder in path if folder != os.path.dirname(sys.executable)]
    found = named or shutil.which(
        places.APP, path=os.pathsep.join([*path, os.path.expanduser("~/.local/bin")])
    )
    return os.path.realpath(str(found)) == os.path.realpath(places.command(places.APP))


def _wanted(part: Part, wishes: Wishes, name: str) -> bool:
    """Whether ours is to be on. Where the kit's is, that takes the user's word."""
    if not (rivals := kit_plugins.rivals(name)):
        return True
    losses = list(dict.fromkeys(loss for rival in rivals for loss in kit_plugins.losses(rival)))
    offer = SwitchOffer(name, f"Switch from {', '.join(rivals)} to ours?", losses)
    if not wishes.accepts(offer):
        part.offers.append(offer)
        return False
    part.notes += [f"Without {rivals[0]} you lose {loss}." for loss in losses]
    kit_plugins.carry_over(part, rivals[0])
    return True


def plan(part: Part, wishes: Wishes, _: ChangeLog) -> None:
    if not shutil.which("claude"):
        raise Unsupported("claude is not on PATH", "Install Claude Code, and run this again.")
    path = claude_settings.path()
    if not (wanted := [name for name in NAMES if _wanted(part, wishes, name)]):
        return
    known = claude_plugins.marketplace_folder(places.APP)
    if not known or os.path.realpath(known) != os.path.realpath(places.marketplace()):
        part.changes.append(Marketplace(path, places.marketplace(), known))
    if not _launcher_finds_us():
        before = claude_settings.variables().get(LAUNCHER_VARIABLE)
        part.changes.append(LauncherVariable(path, places.command(places.APP), before))
    installed, enabled = claude_plugins.installed(), claude_plugins.enabled()
    for name in wanted:
        if (rivals := kit_plugins.rivals(name)) or not claude_plugins.active(ours(name)):
            part.changes.append(Plugin(path, name, rivals, ours(name) in installed, enabled.get(ours(name))))
        if name == capture_health.PLUGIN and (wired := capture_health.kit_hooks()):
            part.changes.append(KitHooks(path, claude_settings.hooks(), len(wired)))


def installed_at() -> float:
    """When the latest of our enabled plugins arrived, or was upgraded in its place; 0 if none is."""
    ours_on = filter(claude_plugins.enabled().get, map(ours, NAMES))
    latest = max(map(claude_plugins.installed_at, ours_on), default=0)
    return latest and max(latest, outdated.upgraded_at())


def whereabouts(pids: list[int]) -> list[str]:
    """The pane of each process, or else its id."""
    addresses = {}
    with suppress(Problem):
        addresses = {pane.pid: pane.address for pane in tmux.panes()} if pids else {}
    return [
        next((addresses[each] for each in processes.lineage(pid) if each in addresses), f"pid {pid}")
        for pid in pids
    ]


def sessions_from_before(moment: float) -> list[str]:
    """Each live interactive session that started before then: where it is, and how to resume it."""
    sessions = [
        each
        for each in claude_sessions.sessions()
        if each.interactive and processes.launch(each.process.pid).at < moment
    ]
    return [
        f"{place} ({each.name or places.shorten(each.cwd)}): claude --resume {shlex.quote(each.session_id)}"
        for each, place in zip(sessions, whereabouts([each.process.pid for each in sessions]), strict=True)
    ]
