import os

from miadi_tui.backends.platform.watch import Watcher
from miadi_tui.demo.sandbox import wait_for


def test_a_path_that_is_missing_or_not_utf8_is_watched_through_its_folder(sandbox):
    (odd := sandbox.home / os.fsdecode(b"\xe9t\xe9")).mkdir()
    changed = set()
    watcher = Watcher(changed.update, step=0.02)
    sandbox.cleanup.callback(watcher.close)
    assert watcher.watch([str(odd), str(sandbox.home / "not/yet")])
    (sandbox.home / "not").mkdir()
    wait_for(lambda: str(sandbox.home / "not") in changed)
