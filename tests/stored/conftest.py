import time

import pytest

from miadi_tui.backends.platform import processes
from tests.support.stored import V1, WRITTEN, unpack


@pytest.fixture
def home(sandbox, monkeypatch):
    """A home as version 1 left it, a few minutes later."""
    unpack(V1 / "home", sandbox.home)
    sandbox.env["MIADI_CHRONICLE_ROOT"] = str(sandbox.home / "chronicle")
    monkeypatch.setattr(time, "time", lambda: WRITTEN + 500.0)
    return sandbox.home


@pytest.fixture
def still_running(monkeypatch):
    """The process that wrote the files. Its id is past any that a system gives out."""
    writer, find = processes.Process(5_000_001, "1001"), processes.find
    monkeypatch.setattr(processes, "find", lambda pid: writer if pid == writer.pid else find(pid))
    return writer
