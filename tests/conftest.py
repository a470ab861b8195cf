import gc
import os
from contextlib import suppress
from unittest import mock

import pytest

from miadi_tui.backends.platform import problem
from miadi_tui.demo.sandbox import Sandbox
from miadi_tui.demo.terminal import SandboxTerminal
from tests.support.capture import Session
from tests.support.diary import Ava
from tests.support.host import Host
from tests.support.network import Room
from tests.support.phone import Phone, bare_chronicle
from tests.support.takes import Studio


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Tests spend half their time waiting on timers, so it takes two workers to keep a core busy."""
    return 2 * (os.cpu_count() or 1)


def pytest_collection_modifyitems(items):
    """Begun late, the journeys would wait on the product's timers with nothing left to run beside them."""
    items.sort(key=lambda item: item.path.name != "test_journey.py")


def pytest_collection_finish():
    gc.freeze()  # every module is loaded by now, and no collection need walk them again


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """A failure comes with what each pane showed, since it may not happen again."""
    report = yield
    if report.failed and call.when == "call":
        sandbox = item.funcargs["sandbox"]
        for pane in sandbox.tmux("list-panes", "-a", "-F", "#{pane_id}", check=False).split()[:12]:
            report.sections.append((pane, sandbox.tmux("capture-pane", "-p", "-t", pane, check=False)))
    return report


def reap_orphans():
    """A sandbox adopts what detaches. Left as zombies, they would slow every later look at the processes."""
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


@pytest.fixture(autouse=True, scope="session")
def home_between_tests(tmp_path_factory):
    """A source's thread can outlive its test by a moment. It must not find the real home then."""
    home = str(tmp_path_factory.mktemp("between"))
    for name in [
        name for name in os.environ if name.startswith(("XDG_", "TMUX", "CLAUDE", "MIADI_", "AVA_"))
    ]:
        del os.environ[name]
    os.environ.update(HOME=home, TMUX_TMPDIR=home, CLAUDE_SESSIONDATA_ROOT=home)


@pytest.fixture(autouse=True)
def sandbox(monkeypatch):
    """Every test, and every process it starts, sees only an environment built from nothing."""
    with Sandbox() as box, mock.patch.dict(os.environ, box.env, clear=True):
        box.env = os.environ  # one mapping, so a variable set for either reaches both
        monkeypatch.chdir(box.home)
        monkeypatch.setattr(problem, "_listeners", [])
        with box.cleanup:  # while the environment is still the sandbox's
            yield box
    reap_orphans()


@pytest.fixture
def config(sandbox):
    """Write `config.toml`."""

    def write(text):
        path = sandbox.home / ".config/miadi-console/config.toml"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write


@pytest.fixture
def console(sandbox):
    """Open the installed console on a screen, in a real tmux pane."""

    def start(screen, **options):
        terminal = SandboxTerminal(sandbox, "miadi-console", "--screen", screen, **options)
        terminal.wait_for("? help")
        return terminal

    return start


@pytest.fixture
def session(sandbox):
    return Session(sandbox)


@pytest.fixture
def ava(sandbox):
    return Ava(sandbox)


@pytest.fixture
def host(sandbox):
    return Host(sandbox)


@pytest.fixture
def room(sandbox):
    return Room(sandbox)


@pytest.fixture
def quick_room(sandbox):
    """Heartbeats five times a second."""
    return Room(sandbox, heartbeat_seconds=0.2)


@pytest.fixture
def unstarted(sandbox):
    bare_chronicle(sandbox)
    return Phone(sandbox)


@pytest.fixture
def phone(unstarted):
    return unstarted.start()


@pytest.fixture
def studio(sandbox):
    return Studio(sandbox)
