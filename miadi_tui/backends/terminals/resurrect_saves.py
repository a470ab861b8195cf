"""The layouts that tmux-resurrect has saved."""

import glob
import os

from miadi_tui.backends.platform import files, places, tmux


def folder(*, ask_tmux: bool = True) -> str:
    """By tmux-resurrect's own rule."""
    home = os.path.expanduser("~")
    chosen = tmux.option("@resurrect-dir") if ask_tmux else ""
    for name, value in (("$HOME", home), ("$HOSTNAME", os.uname().nodename), ("~", home)):
        chosen = chosen.replace(name, value)
    if chosen:
        return chosen
    return (
        older if os.path.isdir(older := f"{home}/.tmux/resurrect") else places.xdg_data("tmux", "resurrect")
    )


def sessions_before(moment: float) -> set[str]:
    """The tmux sessions in the last save made before then."""
    paths = glob.glob(f"{glob.escape(folder())}/tmux_resurrect_*.txt")
    if not (older := [(at, path) for path in paths if (at := os.path.getmtime(path)) < moment]):
        return set()
    lines = os.fsdecode(files.read_bytes(max(older)[1], 16 * files.MIB)).split("\n")
    return {tmux.session_name(line.split("\t")[1]) for line in lines if line.startswith("pane\t")}
