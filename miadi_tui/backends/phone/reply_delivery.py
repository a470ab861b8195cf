"""Answer a take: keep the reply, then see that the phone can show it."""

from contextlib import suppress

from miadi_tui.backends.chronicle import listener_presence, replies
from miadi_tui.backends.chronicle.replies import Reply
from miadi_tui.backends.phone import running_service
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import storable

NOT_DELIVERED = 3


class Undelivered(Problem):
    """The reply is stored, and the phone service does not show it yet."""


def send(reply: Reply) -> str:
    """Returns where the reply is now."""
    replies.store(reply)
    with suppress(OSError, Problem):
        listener_presence.note_reply(reply.episode, reply.id)
    try:
        running_service.deliver(reply.stored())
    except Problem as problem:
        fix = f"The reply is stored: do not send it again. {problem.fix}"
        raise Undelivered(problem.cause, fix.strip(), exit_code=NOT_DELIVERED) from None
    shown = storable(reply.episode) == reply.episode
    return "on the phone page" if shown else "stored; the phone page lists no episode whose name is not UTF-8"
