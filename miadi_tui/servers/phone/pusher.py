"""Pushes to the phone what newly awaits the user, while the user is away from the keyboard."""

import time

from miadi_tui.backends.phone import queue_right, web_push
from miadi_tui.backends.platform import attention
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.source import Need
from miadi_tui.items import notices, queue
from miadi_tui.items.feeds import Feeds
from miadi_tui.items.news import SETTLE_SECONDS, News
from miadi_tui.servers import serving

HELD_SECONDS = 5  # between looks at the keyboard
RETRY_SECONDS = (2, 10, 60, 300)
MOST_AT_ONCE = 3  # a flood becomes one notice


def _blocks(need: Need) -> bool:
    return queue.section(need) == queue.BLOCKED


def _worth_a_push(need: Need, started: float) -> bool:
    """Whatever blocks, however old. Of the rest, not the user's own takes, nor what can wait."""
    news = need.since >= started and need.kind in ("agents", "prompts")
    return _blocks(need) or (news and queue.section(need) != queue.LATER)


class Pusher:
    def __init__(self, feeds: Feeds) -> None:
        self._feeds, self._news, self._started = feeds, News(0), time.time()
        self._owed: set[str] = set()  # keys of needs
        self._failures, self._not_before = 0, 0.0

    def work(self) -> float | None:
        """Call at each change, and after the seconds that it returns."""
        readings = self._feeds.readings
        new = self._news.settled(readings, time.time())
        self._owed |= {need.key for need in new if _worth_a_push(need, self._started)}
        owed = [need for need in queue.queue_of(readings).waiting if need.key in self._owed]
        holder = queue_right.holder() if owed else None
        if not (holder and holder.subscription):
            owed = []
        elif attention.at_keyboard(holder.tmux_socket):
            owed = list(filter(_blocks, owed))  # the user may walk off and leave these waiting
        elif time.monotonic() >= self._not_before:
            owed = self._push(holder.claim, holder.subscription, owed)
        self._owed = {need.key for need in owed}
        return SETTLE_SECONDS if self._news.settling else HELD_SECONDS if owed else None

    def _push(self, claim: queue_right.Claim, subscription: dict[str, str], owed: list[Need]) -> list[Need]:
        """Returns those to try again."""
        flood = len(owed) > MOST_AT_ONCE
        for at, need in enumerate(owed[:1] if flood else owed):
            _, title, text = notices.redacted(notices.of(need))
            more = f" (and {len(owed) - 1} more)" if flood else ""
            message = {"title": title + more, "body": text, "item": need.item.id[:400]}
            try:
                web_push.send(subscription, message, urgent=_blocks(need))
                self._failures = 0
            except web_push.Dead as problem:
                serving.log(f"notices are off: {problem}")
                queue_right.subscribe(claim, None, instead_of=subscription)
                break
            except Problem as problem:
                serving.log_failure("a push", problem)
                if isinstance(problem, web_push.Later):
                    self._not_before = time.monotonic() + RETRY_SECONDS[self._failures]
                    self._failures = min(self._failures + 1, len(RETRY_SECONDS) - 1)
                    return owed[at:]
        return []
