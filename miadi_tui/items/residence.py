"""What the resident console does that no other does: it hides, renews itself, and ends with tmux."""

import os
import time
from collections.abc import Callable
from contextlib import suppress

import miadi_tui
from miadi_tui.backends.platform import files, places, processes, resident, tmux
from miadi_tui.backends.platform.problem import Problem

PULSE_SECONDS = 2


def _install() -> tuple[object, ...]:
    """An upgrade writes the first two anew. No `q` ends this console, so new settings renew it too."""
    settings = (places.config_file(), *map(os.path.expanduser, resident.SHELL_FILES))
    return tuple(map(files.stamp, (places.command(places.APP), miadi_tui.__file__, *settings)))


class Residence:
    ASKED = resident.ASKED

    def __init__(self) -> None:
        self._socket, self._install = resident.socket(), _install()
        self._server = processes.find(int(os.environ["TMUX"].split(",")[-2]))

    def keep_watch(self, renew: Callable[[], object]) -> None:
        """Calls `renew` for as long as the console is out of date."""
        before = self._install
        while self._server and self._server.alive:
            time.sleep(PULSE_SECONDS)
            now = _install()
            if now == before != self._install and all(now[:2]):  # not in the middle of an upgrade
                renew()
            before = now
        files.remove(self._socket)  # tmux leaves it, and no later server uses this name

    def successor(self) -> list[str]:
        """What to run in this console's place. Only the shell can bring in what its files now export."""
        if _install()[3:] != self._install[3:]:
            return resident.through_shell()
        return [places.command(places.APP), resident.FLAG]

    def episode_asked_for(self) -> int | None:
        return resident.episode_asked_for()

    def hide(self) -> None:
        if view := resident.view_in_use():
            resident.hide(view)

    def jump(self, pane: tmux.Pane) -> bool:
        """Move the client that the user is at. True if that closed a popup."""
        view = resident.view_in_use() or resident.ResidentView("", "", "")
        tmux.jump(pane, client=view.popup_client, looking_at=view.pane_id)
        if view.popup_client:
            resident.hide(view)
        return bool(view.popup_client)

    def ring(self) -> bool:
        """With no popup or window open, our own bell reaches nobody. True if the clients' were rung."""
        if resident.views():
            return False
        for (terminal,) in tmux.rows(("client_tty",), "list-clients", "-F"):
            with suppress(OSError, Problem):
                descriptor = os.open(terminal, os.O_WRONLY | os.O_NOCTTY | os.O_NONBLOCK)
                try:
                    os.write(descriptor, b"\a")
                finally:
                    os.close(descriptor)
        return True
