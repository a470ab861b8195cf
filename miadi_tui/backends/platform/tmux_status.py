"""tmux's status line, on every client."""

import os
import shlex
import threading
import time
from contextlib import suppress

from miadi_tui.backends.platform import tmux
from miadi_tui.backends.platform.problem import Problem

SEGMENT = '#("$MIADI_CONSOLE_BIN" status --tmux | sed "s/..*/& waiting /")'
NOTICE_SECONDS, MESSAGE_SECONDS, _REDRAW_SECONDS = 4, 2, 0.08
_LINE, _USUAL_LINE = "status-format[0]", "@miadi-status-format"
_WORDS, _LATEST = "@miadi-notice", "@miadi-notice-id"
_NOTICE_LINE = (
    f"#[align=left]#[#{{E:message-style}}] #{{=/#{{e|-:#{{client_width}},24}}/…:{_WORDS}}}#[default]"
    f"#[align=right]#{{?#{{m:*MIADI_CONSOLE_BIN*,#{{status-right}}}},{SEGMENT},}}"
)


def _clients() -> list[list[str]]:
    return tmux.rows(("client_name", "status"), "list-clients", "-F")


def refresh() -> None:
    """Have the segment's command run now, whatever `status-interval` is."""
    with suppress(Problem):  # the next interval makes up for it
        for client, _ in _clients():
            with suppress(Problem):
                tmux.run("refresh-client", "-S", "-t", client)


def show(words: str) -> None:
    """In place of the status line, for a moment: during a `display-message`, a client draws no pane."""
    if not (clients := _clients()):
        return
    words, token = words.replace("#", "##") + " ", os.urandom(4).hex()  # a final `;` would be a separator
    line = tmux.run("show-options", "-gv", _LINE).decode(errors="surrogateescape").removesuffix("\n")
    # tmux puts the line back, even if this console is killed. Not with `-C`, which would wait behind a popup.
    undo = f"set -gF '{_LINE}' '#{{{_USUAL_LINE}}}' ; set -gu {_WORDS} ; set -gu {_LATEST}"
    if_latest = shlex.join(["if-shell", "-F", f"#{{==:#{{{_LATEST}}},{token}}}", undo])
    put_back = f'"$(command -v tmux)" -N {if_latest} >/dev/null 2>&1 || true'
    tmux.run(
        *(() if _WORDS in line else ("set-option", "-g", _USUAL_LINE, line, ";")),
        *("run-shell", "-b", "-d", str(NOTICE_SECONDS), put_back.replace("#", "##"), ";"),
        *("set-option", "-g", _WORDS, words, ";", "set-option", "-g", _LATEST, token, ";"),
        *("set-option", "-g", _LINE, _NOTICE_LINE),
    )
    for client in (client for client, status in clients if status == "off"):
        threading.Thread(target=_show_as_message, args=(client, words), daemon=True).start()


def _show_as_message(client: str, words: str) -> None:
    """Redrawing the client is what keeps its panes moving meanwhile."""
    with suppress(Problem):
        tmux.run("display-message", "-d", str(MESSAGE_SECONDS * 1000), "-c", client, words.replace("%", "%%"))
        over = time.monotonic() + MESSAGE_SECONDS
        while time.monotonic() < over:
            time.sleep(_REDRAW_SECONDS)
            tmux.run("refresh-client", "-t", client)
