import os
import signal

import pytest

from miadi_tui.backends.platform import tmux
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.demo.sandbox import wait_for


@pytest.fixture
def first(sandbox):
    sandbox.tmux("new-session", "-d", "-s", "first")
    return tmux.panes()[0]


def test_panes_open_move_and_close_whatever_their_folder_is_called(sandbox, first):
    (odd := sandbox.home / "two\nlines #(x) ;").mkdir()
    opened = tmux.new_session("second", str(odd), window=7)
    beside = tmux.split(opened, str(odd))
    wait_for(lambda: tmux.fresh(beside).cwd == str(odd))
    tmux.select(tmux.new_window(beside, str(odd)))
    tmux.select(beside)
    assert tmux.text("display-message", "-p", "-t", "second:", "#I.#P") == "7.1\n"
    for note in ('{"a": "#{b}"};', ""):
        tmux.set_note(beside, note)
        assert (tmux.fresh(opened).note, tmux.fresh(beside).note) == ("", note)
    tmux.kill_session(beside)
    assert [pane.id for pane in tmux.panes()] == [first.id]


def test_a_change_has_a_deadline(sandbox, first, monkeypatch):
    monkeypatch.setattr(tmux, "DEADLINE", 0.2)
    os.kill(first.server.pid, signal.SIGSTOP)
    try:
        with pytest.raises(Problem, match="tmux gave no answer"):
            tmux.select(first)
    finally:
        os.kill(first.server.pid, signal.SIGCONT)
