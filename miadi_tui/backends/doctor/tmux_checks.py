"""tmux: its version, our file in it, and the two options that a full-screen program feels."""

import shlex
import shutil
from collections.abc import Iterator

from miadi_tui.backends.doctor.finding import Finding
from miadi_tui.backends.platform import places, resident, tmux, user_file
from miadi_tui.backends.setup import tmux_config, tmux_part
from miadi_tui.backends.setup.plugin_changes import LAUNCHER_VARIABLE

_LONGEST_ESCAPE_MS = 50
_SETUP = "Run `miadi-console setup tmux`."


def _lasting(option: str) -> str:
    config = places.shorten((tmux_config.existing() or ["~/.tmux.conf"])[-1])
    return f"Run `tmux set -s {option}`, and add `set -s {option}` to {config}."


def version() -> Iterator[Finding]:
    if not shutil.which("tmux"):
        yield Finding("tmux", "unused", "tmux is not on PATH", "Install tmux 3.2a or later.")
    elif tmux_part.too_old(client := tmux_part.client_version()):
        yield Finding("tmux", "broken", f"tmux is {client}", "Install tmux 3.2a or later.")
    elif not tmux_part.running():
        yield Finding("tmux", "ok", f"{client}; no server is running")
    elif (server := tmux.text("display-message", "-p", "#{version}").strip()) != client:
        evidence = f"{shutil.which('tmux')} is {client}, and the server is {server}"
        fix = "Put the server's tmux first on PATH (see `which -a tmux`), or restart the server."
        yield Finding("tmux", "broken", evidence, fix)
    else:
        yield Finding("tmux", "ok", f"{client}, client and server")


def our_file() -> Iterator[Finding]:
    check, shown = "tmux keys", places.shorten(tmux_part.path())
    if not (text := user_file.read(tmux_part.path()).text):
        yield Finding(check, "unused", "the window, popup and status segment are not set up", _SETUP)
    elif tmux_config.quote(places.command(places.APP)) not in text:
        yield Finding(check, "warning", f"{shown} runs another install", _SETUP)
    elif not tmux_part.running():
        if tmux_config.sourcing("tmux", tmux_part.path()):
            yield Finding(check, "warning", f"your tmux configuration has no line for {shown}", _SETUP)
        else:
            yield Finding(check, "ok", f"{shown} is sourced")
    elif not tmux_part.loaded():
        quoted = shlex.quote(tmux_part.path())
        fix = f"Run `tmux source-file {quoted}`, and keep our line last in your tmux.conf."
        yield Finding(check, "warning", "status-right has no segment of ours", fix)
    elif taken := [
        key for key in tmux_part.chosen_keys() if LAUNCHER_VARIABLE not in tmux_part.bindings().get(key, "")
    ]:
        fix = "Run `miadi-console setup tmux --popup-key KEY --window-key KEY`."
        yield Finding(check, "warning", f"prefix {' and '.join(taken)} does not reach the console", fix)
    else:
        yield Finding(check, "ok", "popup on prefix {}, window on prefix {}".format(*tmux_part.chosen_keys()))


def resident_console() -> Iterator[Finding]:
    if tmux_part.STARTS_RESIDENT not in user_file.read(tmux_part.path()).text or not tmux_part.running():
        return
    if resident.running():
        yield Finding("resident console", "ok", "running")
    else:
        evidence = "it is not running, so no notice is given and no queued prompt is typed"
        fix = f"{_SETUP} If it ends again, run `miadi-console` in a pane to see why."
        yield Finding("resident console", "warning", evidence, fix)


def options() -> Iterator[Finding]:
    if not tmux_part.running():
        return
    if (wait := int(tmux.option("escape-time"))) > _LONGEST_ESCAPE_MS:
        yield Finding(
            "escape time", "warning", f"tmux holds Escape for {wait} ms", _lasting("escape-time 10")
        )
    else:
        yield Finding("escape time", "ok", f"{wait} ms")
    if (clipboard := tmux.option("set-clipboard")) == "off":
        evidence = "set-clipboard is off, so programs in tmux cannot copy to your clipboard"
        yield Finding("clipboard", "warning", evidence, _lasting("set-clipboard on"))
        return
    clients = tmux.text("list-clients", "-F", "#{client_termname} #{client_termfeatures}").splitlines()
    if unable := [client.split()[0] for client in clients if "clipboard" not in client]:
        fix = f"If it has one, add `set -as terminal-features '{unable[0]}:clipboard'` to your tmux.conf."
        yield Finding("clipboard", "warning", f"tmux knows of no clipboard in the terminal {unable[0]}", fix)
    else:
        yield Finding("clipboard", "ok", f"set-clipboard is {clipboard}")
