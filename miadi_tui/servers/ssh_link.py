"""The far side of a link: one `Session` on standard input and output, for as long as its caller is heard."""

import os
from contextlib import closing, suppress

from miadi_tui.backends.hosts import ssh, vouching
from miadi_tui.backends.platform.source import Item
from miadi_tui.items import searching
from miadi_tui.items.feeds import Feeds
from miadi_tui.items.hosts.connection import SCREENS
from miadi_tui.items.kinds import kind_of
from miadi_tui.items.wire import codec
from miadi_tui.items.wire.lines import LineReader
from miadi_tui.items.wire.messages import Told
from miadi_tui.items.wire.session import Session

UNHEARD_SECONDS = 90  # a caller that went to sleep closes nothing
LAST_ACTION_SECONDS = 120  # such as a restore


def session_on(feeds: Feeds, descriptor: int, withheld: str) -> Session:
    def send(message: Told) -> None:
        unsent = memoryview(codec.line(message))
        with suppress(OSError):  # the input ends too
            while unsent:
                unsent = unsent[os.write(descriptor, unsent) :]

    def carries(item: Item) -> bool:
        return not withheld or kind_of(item).screen == "terminals"

    return Session(
        feeds,
        send,
        screens=SCREENS,
        everywhere=("undo", "copy", "new_agent"),
        abilities=("go", "jump", "copy"),
        carries=carries,
        withheld=withheld,
        account=ssh.account(),
        open_hit=searching.open_hit,
    )


def listen(session: Session, descriptor: int) -> None:
    lines = LineReader(descriptor)
    try:
        with suppress(EOFError, OSError):
            while (line := lines.next(UNHEARD_SECONDS)) is not None:
                session.receive(codec.wanted(line))
    finally:
        session.close(LAST_ACTION_SECONDS)


def serve(*, once: bool) -> None:
    """With `once`, each system is read one time and none is started, so nothing changes here."""
    output = os.dup(1)
    os.dup2(2, 1)  # nothing else may write among the messages
    os.write(output, b"\n")  # a login script's last line may have no end
    with closing(Feeds(alone=True)) as feeds:
        if once:
            feeds.read_all()
        else:
            feeds.start()
        listen(session_on(feeds, output, vouching.doubt()), 0)
