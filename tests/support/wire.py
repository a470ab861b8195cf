"""The other end of a `Session`. Every message passes through its bytes, both ways."""

from itertools import count

from miadi_tui.demo.sandbox import wait_for
from miadi_tui.items.wire import codec
from miadi_tui.items.wire.messages import Act, Answer, Ask, Cards, Ended, Look, Shown, Target, Watch
from miadi_tui.items.wire.session import Session


class Caller:
    def __init__(self, feeds, **options):
        self.heard, self.calls = [], count(1)
        self.session = Session(feeds, lambda told: self.heard.append(codec.told(codec.line(told))), **options)
        self.send(Watch("now"))

    def send(self, message):
        self.session.receive(codec.wanted(codec.line(message)))

    def of(self, record):
        return [each for each in self.heard if type(each) is record]

    def card(self, words):
        def found():
            return [card for told in self.of(Cards) for card in told.cards if words in card.row.text]

        card = wait_for(found, f"a card of {words}")[-1]
        return Target(card.id, card.stamp)

    def reply(self, call, record, step=None):
        def found():
            return [each for each in self.of(record) if each.call == call and step in (None, each[1])]

        return wait_for(found, f"{record.__name__} for call {call}")[0]

    def look(self, target):
        self.send(Look(call := next(self.calls), "now", target))
        return self.reply(call, Shown)

    def act(self, action, *targets, **more):
        self.send(act := Act(self.session.id, next(self.calls), "now", action, targets, **more))
        return act

    def answer(self, act, step=1, yes=True, **more):
        asked = self.reply(act.call, Ask, step)
        self.send(Answer(self.session.id, act.call, step, yes, **more))
        return asked

    def end(self, act):
        return self.reply(act.call, Ended)
