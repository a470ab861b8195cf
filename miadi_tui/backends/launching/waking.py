"""Getting a take to a listener: one that runs, an idle agent, or an agent in a new window."""

import os

from miadi_tui.backends.agents.launchers import Launcher
from miadi_tui.backends.chronicle import episodes, listener_presence
from miadi_tui.backends.chronicle.take import Take
from miadi_tui.backends.launching import starting
from miadi_tui.backends.platform import tmux
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.takes import heard_marks
from miadi_tui.backends.terminals import prompting
from miadi_tui.backends.terminals.terminal_records import Terminal

LISTEN = "mia-listen"


class Waking:
    """Each way first makes the take unheard, if it is `owed` an answer, so that the listener wakes on it."""

    def __init__(self, take: Take, marking: heard_marks.Marking) -> None:
        if not take.episode.is_local:
            raise Problem(f"{take.episode.name} is only on {take.source}", "Merge that to get its folder.")
        self.owed = take.unanswered or take.state == "baseline"
        self._take, self._episode, self._marking = take, take.episode, marking

    def _hand_over(self) -> None:
        if self.owed:
            self._marking.apply(heard_marks.unhear, [self._take])

    def running_listener(self) -> bool:
        """False, with nothing changed, if none is listening."""
        if listening := listener_presence.read(self._episode.name).state == "listening":
            self._hand_over()
        return listening

    def idle_agent(self, agent: Terminal) -> None:
        inside = (found := episodes.around(agent.cwd)) and found.path == os.path.realpath(self._episode.path)
        self._hand_over()
        prompting.send(agent, agent.kind.plugin_command(LISTEN, "" if inside else self._episode.name))

    def new_window(self, launcher: Launcher) -> tmux.Pane:
        self._hand_over()
        prompt = launcher.kind.plugin_command(LISTEN)
        return starting.start(self._episode.path, launcher, prompt, name=f"mia-{self._episode.label}")
