"""tmux-resurrect, which saves the layout with its screens and brings it back."""

import glob
import os
import shlex
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass

from miadi_tui.backends.platform import clock, files, git, places, tmux
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import one_line
from miadi_tui.backends.setup import programs, saved_screens, systemd
from miadi_tui.backends.setup.change import Change
from miadi_tui.backends.terminals import resurrect_saves, settings

RESURRECT, CONTINUUM = "tmux-resurrect", "tmux-continuum"
HOOK = "@resurrect-hook-post-restore-all"
SAVE_SCRIPT, RESTORE_SCRIPT = "@resurrect-save-script-path", "@resurrect-restore-script-path"
LAYOUT = "@miadi-layout"  # `returning`, then `settled`: a server has one restore
SOCKET = "@miadi-socket"  # of the one server that the layout returns to
STARTING_SECONDS = 60
FETCH_SECONDS: float = 60


def entry(plugin: str) -> str:
    """The script that loads the user's own copy of the plugin; empty if there is none."""
    homes = (os.environ.get("TMUX_PLUGIN_MANAGER_PATH"), "~/.tmux/plugins", places.xdg_config("tmux/plugins"))
    for home in filter(None, homes):
        script = os.path.join(os.path.expanduser(home), plugin, plugin.removeprefix("tmux-") + ".tmux")
        if os.path.isfile(script):
            return script
    return ""


def our_copy(*parts: str) -> str:
    """Not among tpm's plugins, where tpm would remove it as unlisted."""
    return places.xdg_data(places.APP, RESURRECT, *parts)


def our_scripts() -> dict[str, str]:
    return {SAVE_SCRIPT: our_copy("scripts", "save.sh"), RESTORE_SCRIPT: our_copy("scripts", "restore.sh")}


def installed() -> bool:
    return bool(entry(RESURRECT)) or os.path.isfile(our_scripts()[SAVE_SCRIPT])


def script(option: str) -> str:
    """As the running server knows it; empty if it is not there."""
    return found if os.path.isfile(found := tmux.option(option)) else ""


@dataclass(frozen=True)
class ResurrectCopy(Change):
    kind = "resurrect fetched"
    path: str
    source: str  # ADDRESS#REVISION

    @property
    def makes(self) -> str:
        return self.path

    def describe(self) -> str:
        return f"Fetch {RESURRECT} into {places.shorten(self.path)}, from {self.source}"

    def describe_undo(self) -> str:
        return f"Remove {places.shorten(self.path)}, unless you have edited it; saved layouts stay"

    def apply(self) -> None:
        address, _, revision = self.source.partition("#")
        shutil.rmtree(partial := self.path + ".partial", ignore_errors=True)
        files.make_folder(folder := os.path.dirname(partial))
        try:
            plainly = ("--quiet", "--no-checkout", "--config", "core.autocrlf=false")
            git.run(folder, "clone", *plainly, "--", address, partial, timeout=FETCH_SECONDS)
            git.run(partial, "checkout", "--quiet", revision or "HEAD", "--")
            if not os.path.isfile(os.path.join(partial, "scripts", "save.sh")):
                raise Problem("it has no scripts/save.sh")
            programs.run("chmod", "-R", "go=", partial)
            os.rename(partial, self.path)
        except Problem as error:
            raise Problem(
                f"{RESURRECT} could not be fetched from {address}: {one_line(error.cause)}",
                f"Try again, or name a copy of it with {settings.RESURRECT_SOURCE.how}.",
            ) from None
        finally:
            shutil.rmtree(partial, ignore_errors=True)

    def revert(self) -> None:
        shutil.rmtree(self.path + ".partial", ignore_errors=True)
        if os.path.isdir(os.path.join(self.path, ".git")) and not git.run(self.path, "status", "--porcelain"):
            shutil.rmtree(self.path)


def last_save(*, ask_tmux: bool = True) -> str:
    """The link to the latest save."""
    return os.path.join(resurrect_saves.folder(ask_tmux=ask_tmux), "last")


def _panes_in(path: str) -> int:
    with suppress(OSError, Problem):
        return (b"\n" + files.read_bytes(path, 16 * files.MIB)).count(b"\npane\t")
    return 0


def _whole_save() -> str:
    """A power cut can leave the latest empty, and restoring that would end the server."""
    last = last_save()
    if not os.path.lexists(last) or os.path.exists(os.path.expanduser("~/tmux_no_auto_restore")):
        return ""
    saves = sorted(glob.glob(f"{glob.escape(os.path.dirname(last))}/tmux_resurrect_*.txt"), reverse=True)
    return next(filter(_panes_in, (last, *saves)), "")


def _young(server: tmux.Server) -> bool:
    return time.time() - server.started < STARTING_SECONDS


def _continuum_restores() -> bool:
    return tmux.option("@continuum-restore") == "on" and bool(entry(CONTINUUM))


def layout_is_due() -> bool:
    """Whether a saved layout is about to return, by us or by the user's tmux-continuum."""
    state = tmux.option(LAYOUT)
    ours = not state and tmux.server().socket == tmux.option(SOCKET) and script(RESTORE_SCRIPT)
    due = _young(tmux.server()) and (ours or _continuum_restores()) and _whole_save()
    return state == "returning" or bool(due)


def restore_layout() -> None:
    """Once, for a server that has just started, unless tmux-continuum is seeing to it."""
    if not clock.until(tmux.panes, STARTING_SECONDS, 0.1):  # tmux reads its files before it has any
        return
    restore, saved = script(RESTORE_SCRIPT), _whole_save()
    if saved and saved != (last := last_save()):
        files.link(last, os.path.basename(saved))  # the unit and tmux's own file may both be here
    wanted = restore and saved and not _continuum_restores()
    try:
        tmux.run("set-option", "-go", LAYOUT, "returning" if wanted else "settled")
    except Problem:  # already set
        return
    if wanted:
        command = f"{shlex.quote(restore)}; tmux set-option -g {LAYOUT} settled"
        if _first_pane_is_at_work() and not tmux.option(keep := "@resurrect-never-overwrite"):
            command = f"tmux set-option -g {keep} on; {command}; tmux set-option -gu {keep}"
        tmux.run("run-shell", "-b", tmux.unheeded(f"({command})"))


def _first_pane_is_at_work() -> bool:
    """tmux-resurrect ends a new server's only pane, even if the user started it with a command."""
    given = tmux.text("list-panes", "-a", "-F", "#{pane_start_command}").strip()
    return bool(given) and shlex.split(given) != [tmux.option("default-command")]


def save() -> None:
    """A server that is still being restored is left out: its half layout would replace the whole one."""
    server, panes = tmux.server_and_panes()
    if not (server and panes) or _young(server) or tmux.option(LAYOUT) == "returning":
        return
    if not (found := script(SAVE_SCRIPT)):
        return
    # A shutdown may end the panes before their server: each can be a systemd scope of its own.
    earlier = os.path.realpath(last) if os.path.islink(last := last_save()) else ""
    if len(panes) < (had := _panes_in(earlier)) and systemd.stopping():
        return
    # In a save, an empty title shifts the fields after it, and the pane loses its folder.
    for pane_id in tmux.text("list-panes", "-a", "-f", "#{==:#{pane_title},}", "-F", "#{pane_id}").split():
        tmux.run("select-pane", "-t", pane_id, "-T", "#{host}")
    folder, ours = os.path.dirname(last), tmux.option(saved_screens.OURS)
    try:
        programs.run("sh", "-c", 'umask 077; exec "$0" quiet', found, seconds=80)
    finally:
        if _panes_in(last) < had and systemd.stopping():  # they ended during the save
            files.link(last, os.path.basename(earlier))
    if ours:
        saved_screens.redact_archive(os.path.join(folder, saved_screens.ARCHIVE))
    for name in ("last", saved_screens.ARCHIVE):  # the next event may be a power cut
        with suppress(OSError), open(os.path.join(folder, name), "rb") as file:
            os.fsync(file.fileno())
            files.sync_folder(folder)
