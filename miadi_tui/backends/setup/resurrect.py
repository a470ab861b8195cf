"""tmux-resurrect and tmux-continuum, which save the layout and bring it back."""

import os
import shlex
import time

from miadi_tui.backends.platform import places, tmux
from miadi_tui.backends.setup import programs
from miadi_tui.backends.terminals import resurrect_saves

RESURRECT, CONTINUUM = "tmux-resurrect", "tmux-continuum"
HOOK = "@resurrect-hook-post-restore-all"
STARTING_SECONDS = 60


def entry(plugin: str) -> str:
    """The script that loads the plugin; empty if it is not installed."""
    homes = (os.environ.get("TMUX_PLUGIN_MANAGER_PATH"), "~/.tmux/plugins", places.xdg_config("tmux/plugins"))
    for home in filter(None, homes):
        script = os.path.join(os.path.expanduser(home), plugin, plugin.removeprefix("tmux-") + ".tmux")
        if os.path.isfile(script):
            return script
    return ""


def clone_command(plugin: str) -> str:
    return f"git clone https://github.com/tmux-plugins/{plugin} ~/.tmux/plugins/{plugin}"


def last_save(*, ask_tmux: bool = True) -> str:
    """The link to the latest save."""
    return os.path.join(resurrect_saves.folder(ask_tmux=ask_tmux), "last")


def _restorable() -> bool:
    return os.path.exists(last_save()) and not os.path.exists(os.path.expanduser("~/tmux_no_auto_restore"))


def continuum_restores() -> bool:
    return tmux.option("@continuum-restore") == "on" and bool(entry(CONTINUUM)) and _restorable()


def restore_layout() -> None:
    """For a server that has just started, unless tmux-continuum is seeing to it."""
    script = tmux.option("@resurrect-restore-script-path")
    if script and _restorable() and not continuum_restores():
        tmux.run("run-shell", "-b", f"{shlex.quote(script)} >/dev/null 2>&1 || true".replace("#", "##"))


def save() -> None:
    """A server that is still being restored is left out: its half layout would replace the whole one."""
    server, panes = tmux.server_and_panes()
    settled = server and panes and time.time() - server.started > STARTING_SECONDS
    if settled and (script := tmux.option("@resurrect-save-script-path")):
        programs.run(script, "quiet", seconds=80)
