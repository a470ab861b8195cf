"""Runs an action on another host, and puts its questions to the user here. Nothing is ever sent again."""

from collections.abc import Sequence
from contextlib import suppress
from queue import Empty

from miadi_tui.backends.hosts import ssh
from miadi_tui.backends.platform import drafts
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import visible
from miadi_tui.backends.search.finding import Hit
from miadi_tui.items import actions
from miadi_tui.items.actions import Action, Role
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.front_end import Cancelled
from miadi_tui.items.hosts.connection import SCREENS, Call, Connection, Reply
from miadi_tui.items.hosts.records import FarItem, far_id
from miadi_tui.items.wire import codec
from miadi_tui.items.wire.messages import Act, Answer, Ask, Draft, Ended, Said, Target

SLOW_SECONDS = 0.25  # then the keys are given back
OPENING_SECONDS = 3  # for what takes text: keys typed ahead wait for it
SILENT_SECONDS = 300
MOST_QUESTIONS = 40


def connection_of(item: FarItem) -> Connection:
    """The very one that told of the item."""
    connection = item.link.connection
    if connection is None or connection.cut or connection.hello.session != item.session:
        raise Problem(f"the link to {item.host} was cut", "Nothing was sent.")
    return connection


def run(action: Action, ui: Dialogue, items: list[FarItem]) -> str:
    groups: dict[tuple[str, str], list[FarItem]] = {}
    for item in items:
        groups.setdefault((item.host, item.session), []).append(item)
    said: list[str] = []
    try:
        for group in groups.values():
            said.append(_Relay(ui, action, group[0]).run(group))
    except Problem as problem:
        raise Problem(" ".join([*said, str(problem)])) from None
    finally:
        ui.feeds.running["hosts"].refresh(1)
    return " ".join(filter(None, said))


def open_hit(ui: Dialogue, host: FarItem, hit: Hit, resume: bool) -> str:
    return _Relay(ui, actions.RETRY if resume else actions.OPEN, host).run([], hit)


class _Relay:
    def __init__(self, ui: Dialogue, action: Action, item: FarItem) -> None:
        self._ui, self._action, self._item, self._host = ui, action, item, item.host
        self._connection = connection_of(item)
        self._drafts: list[str] = []
        self._may_jump = action is actions.OPEN and "jump" in ui.front.abilities  # and only once

    def _reading(self, items: Sequence[FarItem]) -> tuple[bool, str]:
        """Only the far side knows whether the action approves, so the key is judged now in case it does."""
        if len(items) != 1 or self._ui.has_selection:
            return False, ""
        try:
            return self._ui.front.has_read(items[0]), ""
        except Problem as hasty:
            return False, str(hasty)

    def run(self, items: Sequence[FarItem], hit: Hit | None = None) -> str:
        items, item = [each for each in items if each.card.stamp], self._item
        targets = tuple(Target(each.card.id, each.card.stamp) for each in items)
        how = (*self._reading(items), self._ui.has_selection and bool(items), hit)
        with self._connection.calling() as call:
            self._connection.send(
                Act(item.session, call.number, item.screen, self._action.name, targets, *how)
            )
            ended = self._converse(call)
        for about in self._drafts:  # the far side has them now
            drafts.keep(about, "")
        if ended.undoable:
            self._ui.undoable("now", lambda: _Relay(self._ui, actions.UNDO, item).run([]))
        if ended.state == "cancelled":
            raise Cancelled
        words = f"{self._host}: {ended.words}" if ended.words else ""
        if ended.state != "done":
            raise Problem(words or f"that failed on {self._host}")
        return actions.hinted(words, f"{actions.UNDO.key} undoes it.") if ended.undoable and words else words

    def _converse(self, call: Call) -> Ended:
        asked, busy = 0, False
        while not isinstance(reply := self._next(call, asked, busy), Ended):
            if isinstance(reply, Said):
                self._ui.front.say(reply.words and f"{self._host}: {reply.words}", reply.tone)
                busy = reply.tone == "dim"
            elif isinstance(reply, Ask) and asked < MOST_QUESTIONS:
                asked, busy = asked + 1, False
                self._answer(reply)
            else:
                raise self._unknown(f"{self._host} answered out of turn")
        return reply

    def _next(self, call: Call, asked: int, busy: bool) -> Reply:
        opening = self._action.role is Role.WRITE and not asked and not busy
        try:
            try:
                reply = call.replies.get(timeout=OPENING_SECONDS if opening else SLOW_SECONDS)
            except Empty:
                if opening:  # such an action commits nothing before its question, which will be declined
                    raise Problem(f"{self._host} is slow to answer", "Try again.") from None
                if not busy:
                    self._ui.working(f"Waiting for {self._host}…")
                reply = call.replies.get(timeout=SILENT_SECONDS)
        except Empty:
            raise self._unknown(f"{self._host} has not finished") from None
        if reply is None:
            raise self._unknown(f"the link to {self._host} was cut midway")
        return reply

    def _unknown(self, cause: str) -> Problem:
        return Problem(f"{cause}, so the fate of that is unknown", "It will not be sent again: look first.")

    def _answer(self, ask: Ask) -> None:
        answer = Answer(self._item.session, ask.call, ask.step, False)
        try:
            with suppress(Cancelled):
                answer = self._put(ask, answer._replace(yes=True))
        finally:
            cut = self._connection.cut
            self._connection.send(answer)
        if cut and not answer.yes:
            raise Cancelled
        if cut and ask.form in ("read", "confirm", "choose", "pick", "quote", "compose"):
            kept = " Your draft is kept." if answer.text else ""
            raise Problem(f"the link to {self._host} was cut", f"Your answer was not sent.{kept}")

    def _put(self, ask: Ask, yes: Answer) -> Answer:
        """Beyond showing text, it does only what the key that the user pressed is for."""
        front, title = self._ui.front, f"{self._host} · {ask.title}"
        match ask.form:
            case "page":
                front.page(title, ask.blocks)
            case "read":
                return yes._replace(yes=front.read(title, ask.above, ask.blocks, ask.marks, ask.verb))
            case "quote":
                named = zip(ask.quotable, ask.rows, strict=False)
                at = front.quote(
                    title, ask.blocks, {at: row.text for at, row in named if at < len(ask.blocks)}
                )
                return yes._replace(picked=() if at is None else (at,))
            case "confirm":
                front.confirm(title, ask.blocks, ask.verb, careful=ask.careful)
            case "choose" if ask.rows:
                return yes._replace(picked=(front.choose(title, ask.rows),))
            case "pick" if ask.rows:
                return yes._replace(picked=tuple(front.pick(title, ask.rows, several=ask.several)))
            case "compose":
                return yes._replace(text=self._compose(title, ask))
            case "go" if ask.title in SCREENS and "go" in front.abilities:
                self._ui.feeds.running["hosts"].refresh(1)
                return yes._replace(yes=front.go(ask.title, far_id(self._host, ask.at)))
            case "jump" if self._may_jump:
                self._may_jump = False
                front.jump(ssh.window_on(self._host, ask.at), risky=ask.careful)
            case "copy" if self._action.name.startswith(actions.COPY.name) and "copy" in front.abilities:
                front.copy(visible(ask.draft))
            case _:
                raise Cancelled
        return yes

    def _compose(self, title: str, ask: Ask) -> str:
        """The draft is kept here too, until the far side is known to have it."""
        about = f"{self._item.id} {self._action.name} {ask.step}"
        self._drafts.append(about)

        def keep(text: str) -> None:
            self._connection.send(Draft(self._item.session, ask.call, ask.step, text))
            with suppress(OSError):
                drafts.keep(about, text)

        if (draft := drafts.read(about)) and draft != ask.draft:
            keep(draft)
        keep(text := self._ui.front.compose(title, draft or visible(ask.draft), keep, optional=ask.optional))
        if len(text) > codec.LONG:
            raise Problem(f"that is too long to send to {self._host}", "Your draft is kept.")
        return text
