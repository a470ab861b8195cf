"""A real hub inside a sandbox."""

import secrets
import subprocess
from collections.abc import Sequence
from http.client import HTTPConnection
from pathlib import Path

from miadi_tui.backends.hub.settings import TOKEN
from miadi_tui.backends.platform import files, places
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.demo.sandbox import Sandbox, wait_for


def log_path(sandbox: Sandbox) -> Path:
    return sandbox.root / "hub.log"


def connect(sandbox: Sandbox) -> HTTPConnection:
    return HTTPConnection("127.0.0.1", int(sandbox.env["MIADI_PI_NETWORK_PORT"]), timeout=30)


def _healthy(sandbox: Sandbox) -> bool:
    connection = connect(sandbox)
    try:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    except OSError:
        return False
    finally:
        connection.close()


def start(
    sandbox: Sandbox, *, store: str | None = None, command: Sequence[str] = (), **settings: float
) -> subprocess.Popen[str]:
    """Returns once the hub answers. `settings` are keys of `[hub]`, for this process alone."""
    sandbox.env.setdefault(TOKEN, "sample-" + secrets.token_hex(12))
    env = {"MIADI_PI_NETWORK_STORE": store} if store else {}
    if settings:
        env["XDG_CONFIG_HOME"] = str(own := sandbox.root / "hub-config")
        lines = "".join(f"{key} = {value}\n" for key, value in settings.items())
        files.write(own / places.APP / "config.toml", f"[hub]\n{lines}", sync=False)
    with log_path(sandbox).open("a") as log:
        hub = sandbox.start(*command or (places.command(places.APP), "hub"), env=env, stdout=log, stderr=log)
    wait_for(lambda: hub.poll() is not None or _healthy(sandbox), "the hub to answer")
    if hub.poll() is not None:
        raise Problem(f"the hub did not start: {log_path(sandbox).read_text(encoding='utf-8')}")
    return hub
