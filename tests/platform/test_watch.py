import os
import sys

import pytest

from miadi_tui.backends.platform import files
from miadi_tui.backends.platform.watch import SteppingWatcher, Watcher
from miadi_tui.demo.sandbox import wait_for

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="inotify")


def watching(sandbox, *paths, kind=Watcher):
    changed = set()
    watcher = kind(changed.update)
    sandbox.cleanup.callback(watcher.close)
    if not watcher.watch(map(str, paths)):
        wait_for(lambda: changed)
    return watcher, changed


@pytest.mark.parametrize("kind", dict.fromkeys([Watcher, SteppingWatcher]))
def test_a_missing_path_is_watched_through_its_folder(sandbox, kind):
    _, changed = watching(sandbox, sandbox.home / "not/yet", kind=kind)
    (sandbox.home / "not").mkdir()
    wait_for(lambda: str(sandbox.home / "not") in changed)


@linux_only
def test_a_file_is_followed_when_replaced_though_its_name_is_not_utf8(sandbox):
    files.write(odd := str(sandbox.home / os.fsdecode(b"\xe9t\xe9")), "first")
    watcher, changed = watching(sandbox, odd)
    assert not watcher.watch([odd])
    for _ in range(2):
        changed.clear()
        files.write(odd, "next")
        wait_for(lambda: odd in changed)
        assert watcher.watch([odd])


WITH_NO_WATCH_LEFT = """
import os, sys, threading
from miadi_tui.backends.platform import watch
def allow(count):
    with open(f"/proc/sys/user/max_inotify_{sys.argv[1]}", "w") as limit:
        limit.write(str(count))
watch.BLIND_SECONDS, told = 0.01, threading.Event()
watcher = watch.Watcher(lambda paths: told.set())
allow(0)
assert watcher.watch(["."]) and told.wait(60) and not watcher.watch(["."])
print(watcher.trouble)
allow(10)
assert watcher.watch(["."]) and not watcher.trouble
"""


@linux_only
@pytest.mark.parametrize("limit", ["watches", "instances"])
def test_with_no_watch_left_it_says_so_and_still_reports(sandbox, limit):
    private = ("unshare", "--user", "--map-root-user")  # the limit is then this namespace's own
    if sandbox.run(*private, "test", "-w", "/proc/sys/user/max_inotify_watches", check=False).returncode:
        pytest.skip("no user namespace with limits of its own")
    said = sandbox.run(*private, sys.executable, "-c", WITH_NO_WATCH_LEFT, limit).stdout
    assert f"Raise fs.inotify.max_user_{limit}" in said
