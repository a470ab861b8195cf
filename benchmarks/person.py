"""Someone at a console, each of whose keys is timed until the words that say it is done."""

import time
from collections.abc import Callable, Iterator

from benchmarks.measure import Result
from benchmarks.pane import TimedPane
from miadi_tui.backends.agents.kind import Session
from miadi_tui.demo import permission, world
from miadi_tui.demo.sandbox import Sandbox

SETTLE_SECONDS = 0.3  # a dialog that opens late ignores the keys of its first moments


class Person:
    def __init__(self, sandbox: Sandbox, size: world.Size, pane: TimedPane) -> None:
        self.sandbox, self.size, self.pane, self.screen = sandbox, size, pane, ""

    def sees(self, what: str, text: str, action: Callable[[], object]) -> Result:
        self.pane.quiet(SETTLE_SECONDS)
        return Result(f"{self.screen}: {what}", self.pane.until(text, action))

    def does(self, what: str, key: str, text: str) -> Result:
        return self.sees(what, text, lambda: self.pane.press(key))

    def moves(self, what: str, *keys: str) -> Result:
        return Result(f"{self.screen}: {what}", self.pane.key_time(*keys))

    def reads(self, what: str, key: str, text: str) -> Iterator[Result]:
        yield self.does(what, key, text)
        self.pane.quiet(SETTLE_SECONDS)
        self.pane.type("Escape")

    def writes(self, what: str, key: str, title: str, done: str) -> Iterator[Result]:
        yield self.does(f"{what}, the composer", key, title)
        self.pane.type(*"ok")
        yield self.does(what, "C-s", done)

    def is_asked(self, agent: Session, tool: str, arguments: object, words: str) -> Result:
        """Leaves the list filtered to the request."""
        self.pane.type("/")
        self.pane.until("0 matching", lambda: self.pane.terminal.paste(words))
        self.pane.type("Enter")
        result = self.sees(
            "a request arrives", "1 matching", lambda: permission.ask(self.sandbox, agent, tool, arguments)
        )
        time.sleep(0.6)  # a key that comes sooner is refused
        return result

    def jumps(self, what: str) -> Iterator[Result]:
        yield self.does(what, "Enter", "%session-changed")
        self.pane.come_back()

    def goes_to(self, screen: str, number: str) -> None:
        self.screen = screen
        self.pane.type(number)

    def finds(self, words: str) -> None:
        """Puts the cursor on the first match, and lists everything again."""
        self.pane.type("/")
        self.pane.until(f"matching “{words}”", lambda: self.pane.terminal.paste(words))
        self.pane.terminal.wait_for(" 0 matching", gone=True)
        self.pane.type("Escape")
