import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from miadi_tui.backends.phone import running_service, service_start
from miadi_tui.backends.platform import files
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.demo.sandbox import wait_for
from tests.support.phone import EPISODE, TAILNET_NAME, StandIn, bare_chronicle, kit_service, tailscale

LINK = f"https://{TAILNET_NAME}:8443/?episode={EPISODE}"


def services(sandbox):
    return sandbox.processes(lambda each: each.cmdline()[-1:] == ["phone"])


def test_racing_starts_make_one_detached_service_that_holds_no_lock(sandbox, unstarted):
    sandbox.env["CLAUDE_CODE_SESSION_ID"] = "a-seat"
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(lambda _: sandbox.run("miadi-console", "phone", "ensure"), range(4)))
    assert sum("started" in run.stderr for run in runs) == 1
    assert all(unstarted.url in run.stdout for run in runs)
    (running,) = services(sandbox)
    assert "CLAUDE_CODE_SESSION_ID" not in running.environ()
    assert (unstarted.kit_state / "service.log").read_text().count("phone service for") == 1
    with files.Lock(unstarted.kit_state / "ensure.lock", wait=0):
        assert service_start.ensure(wait=True).state == "ours"
    health = unstarted.stranger.get("/api/health").json()
    assert "pid" not in health and health["capture"] == {"state": "idle"}
    assert "Stopped" in sandbox.run("miadi-console", "phone", "stop").stdout
    assert running_service.health() == "down"


def test_the_hooks_call_returns_before_the_service_and_the_mapping_are_up(sandbox, unstarted):
    calls = tailscale(sandbox)
    assert service_start.ensure(EPISODE).state == "starting"
    wait_for(lambda: unstarted.answers() and "Proxy" in sandbox.run("tailscale", "serve", "status").stdout)
    assert calls.read_text() == f"serve --bg --https=8443 {unstarted.url}\n"
    again = service_start.ensure(EPISODE, wait=True)
    assert (again.state, again.link, again.notice) == ("ours", LINK, "") and LINK in again.context
    assert len(calls.read_text().splitlines()) == len(services(sandbox)) == 1


def test_a_hung_tailscale_or_a_held_lock_does_not_hold_the_hook(sandbox, unstarted):
    sandbox.program("tailscale", "exec sleep 600")
    with files.Lock(unstarted.kit_state / "ensure.lock"):
        assert service_start.ensure().state == "starting"


def test_the_kits_service_is_left_alone_and_named(sandbox, unstarted):
    calls = tailscale(sandbox)
    kit_service(sandbox, unstarted.kit_state / "replies")
    with files.Lock(unstarted.kit_state / "ensure.lock"):  # the kit's service inherits it
        ensured = service_start.ensure(wait=True)
    assert ensured.state == "kit" and "kit's" in ensured.context
    assert not services(sandbox) and not calls.read_text() and not service_start.stop()
    refused = sandbox.run("miadi-console", "phone", "pair", check=False)
    assert refused.returncode == 1 and "kit's phone service holds port" in refused.stderr


def test_another_program_on_the_port_is_reported_and_never_published(sandbox, unstarted):
    calls = tailscale(sandbox)
    StandIn(sandbox, lambda call: (404, b"no"), unstarted.http.base_url.port)
    with pytest.raises(Problem, match="is held by something"):
        service_start.serving()
    assert not calls.read_text()
    assert "already in use" in sandbox.run("miadi-console", "phone", check=False).stderr


@pytest.mark.parametrize(
    "served",
    [
        {"Web": {f"{TAILNET_NAME}:8443": {"Handlers": {"/": {"Path": "/srv"}}}}},
        {"TCP": {"8443": {"TCPForward": "127.0.0.1:1"}}},
        {"Foreground": {"abc": {"TCP": {"8443": {"HTTPS": True}}}}},
    ],
)
def test_anothers_mapping_is_never_replaced(sandbox, phone, served):
    calls = tailscale(sandbox, served)
    ensured = service_start.ensure(wait=True)
    assert "already serves something else" in ensured.notice and "needs HTTPS" in ensured.context
    assert ensured.link == f"{phone.url}/" and not calls.read_text()


def test_tailscales_refusal_is_passed_on(sandbox, phone):
    tailscale(sandbox, adding="echo 'Access denied: serve config denied' >&2; exit 1")
    assert "Access denied" in service_start.ensure(wait=True).notice


def test_a_service_that_cannot_start_says_why(sandbox):
    sandbox.env["MIADI_CHRONICLE_ROOT"] = str(sandbox.home / "unmounted")
    assert sandbox.run("miadi-console", "phone", check=False).returncode == 2
    ensured = service_start.ensure(wait=True)
    assert ensured.state == "failed" and "is not a folder" in ensured.notice
    assert "is not a folder" in service_start.ensure().notice


def test_a_service_with_no_chronicle_makes_way_once_for_a_caller_that_has_one(sandbox):
    def ensured(**options):
        sandbox.run("miadi-console", "phone", "ensure", **options)
        return running_service.process()

    first = ensured()
    assert ensured() == first
    episode = bare_chronicle(sandbox)
    del sandbox.env["MIADI_CHRONICLE_ROOT"]
    second = ensured(cwd=episode)
    assert not first.alive and ensured(cwd=episode) == ensured() == second


def test_stop_spares_a_process_that_reused_the_id(sandbox):
    bystander = sandbox.start("sleep", "600")
    running_service.record().write({"process": [bystander.pid, "1"], "serving": True})
    assert not service_start.stop() and psutil.pid_exists(bystander.pid) and bystander.poll() is None


def test_what_hooks_and_the_console_import_stays_light(sandbox):
    program = "import sys; from miadi_tui.backends.phone import service_start; print(*sys.modules)"
    loaded = set(sandbox.run(sys.executable, "-c", program).stdout.split())
    assert not loaded & {"httpx", "starlette", "click", "ssl", "psutil", "dotenv", "segno"}
