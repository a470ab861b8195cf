import hmac
import signal
import socket
from unittest import mock

import psutil
import pytest
from starlette.requests import Request

from miadi_tui.backends.hub.settings import TOKEN
from miadi_tui.backends.hub.wire import RequestRefusal
from miadi_tui.demo import sample_hub
from miadi_tui.servers import serving
from miadi_tui.servers.hub_server import HubRoutes
from tests.support.hub import full_disk, store_file


def failure(sandbox, **env):
    done = sandbox.run("miadi-console", "hub", env={TOKEN: "invented", **env}, check=False)
    assert done.returncode
    assert done.stderr.count("\n") == 1
    return done.stderr


@pytest.mark.parametrize("token", [None, " "])
def test_it_does_not_start_without_a_token(sandbox, token):
    assert f"{TOKEN} is not set" in failure(sandbox, **{TOKEN: token})
    assert not store_file().parent.exists()


def test_a_taken_port_is_named_with_its_setting(sandbox):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = str(other.getsockname()[1])
        message = failure(sandbox, MIADI_PI_NETWORK_PORT=port)
    assert f"port {port} on 127.0.0.1 is already in use" in message
    assert "MIADI_PI_NETWORK_PORT" in message


def test_a_mistake_in_the_settings_is_named_with_its_line(sandbox, config):
    config("[hub]\nmax_inbox = 5\nmessage_seconds = '2 hours'\n")
    assert "line 3: message_seconds is '2 hours'" in failure(sandbox)


def test_a_store_that_cannot_be_made_is_named(sandbox):
    (sandbox.home / "file").touch()
    assert f"{sandbox.home}/file" in failure(sandbox, MIADI_PI_NETWORK_STORE="~/file/state.json")


def test_it_listens_on_loopback_alone_by_default(start):
    sockets = psutil.Process(start().pid).net_connections()
    assert [each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN] == ["127.0.0.1"]


def test_in_memory_it_writes_nothing(sandbox, start, caller):
    before = set(sandbox.home.rglob("*"))
    start(store=":memory:")
    caller.sent()
    assert set(sandbox.home.rglob("*")) == before


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_open_streams_and_the_hub(sandbox, start, caller, number):
    hub = start()
    events = caller.listen("otter")
    hub.send_signal(number)
    assert events.response.read().startswith(b"event: hello")  # a stream that was cut short would raise
    assert hub.wait() == 0
    assert sample_hub.log_path(sandbox).read_text().count("\n") == 1


def test_stalled_clients_cannot_keep_the_hub_from_stopping(sandbox, start, caller):
    hub = start()
    for _ in range(150):
        caller.sent("x" * 65_000)
    reader, writer = caller.listen("otter"), sample_hub.connect(sandbox)
    headers = {"Authorization": f"Bearer {sandbox.env[TOKEN]}", "Content-Length": "10"}
    writer.request("POST", "/v1/messages", b"{", headers)
    caller.health()
    hub.terminate()
    assert hub.wait() == 0
    assert "Traceback" not in sample_hub.log_path(sandbox).read_text()
    reader.close()
    writer.close()


def test_the_log_holds_no_body_and_no_token(sandbox, start, caller):
    hub = start()
    caller.respond(caller.sent("private prompt"), "private answer")
    caller.call("POST", "/v1/messages", "{private junk")
    caller.call("GET", "/v1/agents?private", headers={"Authorization": "Bearer private-guess"})
    with full_disk(hub):
        caller.send("private and refused")
    log = sample_hub.log_path(sandbox).read_text()
    assert "a request failed" in log
    assert "private" not in log
    assert sandbox.env[TOKEN] not in log


def test_an_unforeseen_error_is_logged_without_its_text(capfd):
    with pytest.raises(KeyError) as caught:
        {}["private prompt"]
    serving.log_failure("a request failed", caught.value)
    logged = capfd.readouterr().err
    assert f"a request failed: KeyError at {__file__}:" in logged
    assert "private" not in logged


@pytest.mark.parametrize("offered", [b"Bearer invente", b"Bearer invented2", b"Bearer \xe9", b""])
def test_the_token_is_compared_in_constant_time(offered):
    request = Request({"type": "http", "headers": [(b"authorization", offered)]})
    with (
        mock.patch("hmac.compare_digest", wraps=hmac.compare_digest) as compare,
        pytest.raises(RequestRefusal),
    ):
        HubRoutes(None, "invented")._check_token(request)
    compare.assert_called_once_with(offered, b"Bearer invented")
