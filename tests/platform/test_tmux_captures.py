from miadi_tui.backends.platform import tmux, tmux_screen
from tests.support import terminals as lab


def test_many_panes_are_captured_at_once_as_each_would_be_and_a_closed_one_is_left_out(sandbox, monkeypatch):
    monkeypatch.setattr(tmux_screen, "_PANES_A_CALL", 2)
    for word in ("alder", "birch", "cedar"):
        lab.type_in(sandbox, lab.prompted(sandbox, word), word)
    panes = tmux.panes()
    each = {pane.pane_id: tmux_screen.capture(pane, colours=False) for pane in panes}
    assert tmux_screen.captures(panes) == each
    reborn = [pane._replace(server=pane.server._replace(pid=1)) for pane in panes]
    assert tmux_screen.captures(reborn) == {}
    sandbox.tmux("kill-pane", "-t", panes[0].pane_id)
    del each[panes[0].pane_id]
    assert tmux_screen.captures(panes) == each
