from types import SimpleNamespace

from miadi_tui.backends.platform.source import Need
from miadi_tui.backends.terminals.terminal_records import Terminal
from miadi_tui.items import news
from miadi_tui.items.queue import Queue


class Listener:
    def __init__(self, monkeypatch):
        self.news, self.now, self.monkeypatch = news.News(0), 100, monkeypatch
        self.hears()

    def hears(self, *waiting, covered=(), lasting=1):
        self.monkeypatch.setattr(news, "queue_of", lambda _: Queue(waiting))
        readings = {"terminals": SimpleNamespace(needs=[*waiting, *covered], loaded=True, snapshot=None)}
        at_once = self.news.settled(readings, self.now)
        self.now += lasting
        return at_once + self.news.settled(readings, self.now)


def need(name, why, since=100, session="s"):
    return Need(Terminal(name, None, "", session_id=session), "agents", why, since, occasion=str(since))


def test_a_dialog_that_outlasts_its_request_is_not_news(monkeypatch):
    user, dialog, request = Listener(monkeypatch), need("pane", "permission"), need("request", "permission")
    assert user.hears(dialog, lasting=0.1) == []
    assert user.hears(request, covered=[dialog]) == [request]
    assert user.hears(dialog) == []
    assert user.hears(later := need("pane", "permission", 200)) == [later]


def test_a_lost_agent_is_news_once_whatever_rows_a_restore_gives_it(monkeypatch):
    user = Listener(monkeypatch)
    assert user.hears(lost := need("lost:s", "lost")) == [lost]
    assert user.hears() == []
    assert user.hears(need("pane", "lost", 150), other := need("lost:t", "lost", session="t")) == [other]
    assert user.hears(failed := need("pane", "failed", 160)) == [failed]
