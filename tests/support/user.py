"""A front end with no screen: a user who answers from a script."""

from contextlib import closing, contextmanager

from miadi_tui.demo.sandbox import wait_for
from miadi_tui.items import menu
from miadi_tui.items.feeds import Feeds
from miadi_tui.items.front_end import Cancelled, FrontEnd
from miadi_tui.items.kinds import kind_of, view_of
from miadi_tui.items.queue import queue_of
from miadi_tui.items.viewer import Viewer

YES, NO = object(), object()


class ScriptedUser(FrontEnd):
    """An answer is YES, NO (to any question), a part of the row to choose, or the text to write."""

    def __init__(self, feeds):
        self.feeds, self.viewer = feeds, Viewer(feeds)
        self.shown, self.said, self.drafts = [], [], []
        self._answers = []

    def say(self, words, tone):
        self.said.append(words)

    def page(self, title, blocks):
        self.shown.append("\n".join([title, *(block.text for block in blocks)]))

    def _answer(self, title, blocks=()):
        self.page(title, blocks)
        assert self._answers, f"no answer for {title!r}"
        if (answer := self._answers.pop(0)) is NO:
            raise Cancelled
        return answer

    def confirm(self, question, blocks, verb, *, careful):
        assert self._answer(question, blocks) is YES

    def choose(self, title, rows):
        words = self._answer(title)
        return next(at for at, row in enumerate(rows) if words in f"{row.label} {row.text}")

    def quote(self, title, blocks, quotable):
        words = self._answer(title, blocks)
        return next(at for at in quotable if words in blocks[at].text)

    def compose(self, title, draft, keep, *, optional):
        self.drafts.append(draft)
        return self._answer(title)

    def listed(self, screen="now"):
        return view_of(self.feeds, screen).content(self.feeds.readings, self.viewer.options).items

    def waiting(self):
        return [need.item.id for need in queue_of(self.feeds.readings).waiting]

    def sees(self, record, wanted=bool, screen="now"):
        """Wait for an item of that type."""

        def found():
            return next((each for each in self.listed(screen) if type(each) is record and wanted(each)), None)

        return wait_for(found, f"a {record.__name__} on {screen}")

    def preview(self, item):
        return kind_of(item).preview(self.viewer, item)

    def tries(self, action, *items, answers=(), screen="now"):
        self._answers = list(answers)
        return menu.act(self.viewer, self, screen, action, [item.id for item in items])

    def does(self, action, *items, **options):
        """The action succeeds, and uses every answer. Returns its message."""
        result = self.tries(action, *items, **options)
        assert result.state == "done" and not self._answers, (result, self._answers)
        return result.words

    def clears(self, action, *items, screen="now", **options):
        words, ids = self.does(action, *items, screen=screen, **options), {item.id for item in items}
        wait_for(lambda: not ids & {each.id for each in self.listed(screen)}, f"{ids} to leave")
        return words


@contextmanager
def at_live_sources():
    """Every source runs, so build the world first."""
    with closing(Feeds()) as feeds:
        feeds.start()
        assert feeds.wait_until_loaded(30)
        yield ScriptedUser(feeds)
