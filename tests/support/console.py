"""Reading the console's screen, and its queue."""

import json
import time

from miadi_tui.demo.sandbox import wait_for
from miadi_tui.screens.key_intent import READING_SECONDS


def cursor(terminal):
    """The row under the cursor."""
    return next((line.split("││")[0] for line in terminal.screen().split("\n") if line.startswith("│▌")), "")


def wait_for_cursor(terminal, *texts):
    wait_for(lambda: all(text in cursor(terminal) for text in texts), f"the cursor to reach {texts}")


def read_then_press(terminal, text, key):
    """As a person would: only once the request has been on screen for a moment."""
    terminal.wait_for(text)
    time.sleep(READING_SECONDS + 0.1)
    terminal.press(key)


def read_then_close(terminal, text, key="Enter"):
    """Returns once the page is gone: a busy console would read the next key with this one, as a paste."""
    read_then_press(terminal, text, key)
    terminal.wait_for(text, gone=True)


def status(sandbox):
    return json.loads(sandbox.run("miadi-console", "status", "--json").stdout)


def attach(sandbox, session):
    """A client of the private server, shown in a pane of a second one. Returns how to run tmux there."""

    def outer(*arguments):
        return sandbox.tmux("-L", "outer", *arguments)

    outer("new-session", "-d", "-x", "140", "-y", "45", f"env -u TMUX tmux -u attach -t ={session}")
    wait_for(lambda: sandbox.tmux("list-clients"), "a client")
    return outer
