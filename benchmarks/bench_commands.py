"""Each command and hook that has no benchmark of its own, with all of the world running."""

import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from benchmarks import worlds
from benchmarks.measure import Result, side_by_side
from miadi_tui.backends.platform import places
from miadi_tui.demo import chronicle, panes, world
from miadi_tui.demo.sandbox import Sandbox
from tests.support.diary import greeting
from tests.support.phone import tailscale

ROUNDS = 3
VERBS = (
    *("status", "list", "show TAKE", "heard TAKE", "unhear TAKE", "await", "reply TAKE"),
    *("commit TAKE", "commit TAKE --push", "stop", "phone"),
)


def _in_turn(steps: dict[str, Callable[[], object]]) -> Iterator[Result]:
    """A later step may rely on an earlier one, or undo it for the next round."""
    yield from map(Result, steps, side_by_side(*steps.values(), rounds=ROUNDS))


def _lines(sandbox: Sandbox, *lines: str, **options) -> dict[str, Callable[[], object]]:
    return {line: lambda line=line: sandbox.run(*line.split(), **options) for line in lines}


def _whole_chronicle(sandbox: Sandbox) -> Iterator[Result]:
    steps = _lines(sandbox, "mia-listen list --all", "mia-listen list --all --json")
    sandbox.run("mia-listen", "list", "--all")  # makes the index, since a slow row is timed only once
    fresh = ({"XDG_CACHE_HOME": str(sandbox.root / f"cache-{number}")} for number in range(ROUNDS))
    yield from _in_turn(
        {
            "mia-listen list --all, no index yet": lambda: sandbox.run(
                "mia-listen", "list", "--all", env=next(fresh)
            ),
            **steps,
        }
    )


def _takes(sandbox: Sandbox, index: int, lines: Sequence[str], note: str = "") -> Iterator[Result]:
    """Each round has a new take."""
    episode, takes = chronicle.root(sandbox) / world.episode_name(index), []

    def mia(*words: str, **options) -> Callable[[], object]:
        return lambda: sandbox.run(
            "mia-listen", *(takes[-1] if word == "TAKE" else word for word in words), cwd=episode, **options
        )

    steps = {"": lambda: takes.append(chronicle.local_take(sandbox, episode=index))}
    steps |= {f"mia-listen {line}{note}": mia(*line.split(), input="Keep it.") for line in lines}
    yield from (result for result in _in_turn(steps) if result.what)


def _phone(sandbox: Sandbox) -> Iterator[Result]:
    verbs = ("stop", "ensure", "link --episode 349", "pair", "unpair --all", "status", "retry")
    yield from _in_turn(_lines(sandbox, *(f"miadi-console phone {verb}" for verb in verbs)))


def _diary(sandbox: Sandbox) -> Iterator[Result]:
    sandbox.program("sample-model", "cat >/dev/null; printf '<diary>\\n# A title\\n\\nA line.\\n</diary>\\n'")
    sessions = iter(range(ROUNDS))

    def write() -> None:
        path = sandbox.root / f"session-{(hour := next(sessions))}.jsonl"
        path.write_text("".join(json.dumps(record) + "\n" for record in greeting(hour * 3600)))
        assert "Wrote" in sandbox.run("ava-diary", "--transcript", path).stdout

    steps = _lines(sandbox, *(f"ava-diary {verb}" for verb in ("list", "jobs", "retry", "card")))
    yield from _in_turn({"ava-diary, an entry by a stand-in model": write, **steps})


def _network(sandbox: Sandbox) -> Iterator[Result]:
    sandbox.env["CLAUDE_PID"] = str(sandbox.start("sleep", "3600").pid)
    sandbox.run("mpn", "join", "--name", "asker")
    (profiles := sandbox.home / ".miadi/agents").mkdir(parents=True, exist_ok=True)
    (profiles / "scout.env").write_text("MIADI_PI_NETWORK_NAME=scout\nMIADI_PI_NETWORK_PURPOSE=Scouts\n")
    shared = {"PROJECT": "miadi"} | {key: sandbox.env[f"MIADI_PI_NETWORK_{key}"] for key in ("URL", "TOKEN")}
    (room := Path(sandbox.env["MIADI_PI_NETWORK_ENV"])).touch(0o600)
    room.write_text("".join(f"MIADI_PI_NETWORK_{key}={value}\n" for key, value in shared.items()))
    sent = []

    def send() -> None:
        done = sandbox.run("mpn", "send", "--name", "asker", "--json", "guest", "Ready?")
        sent.append(json.loads(done.stdout)["msg_id"])

    yield from _in_turn(
        {
            **_lines(sandbox, "mpn join --name guest"),
            "mpn send": send,
            **_lines(sandbox, "mpn inbox --name guest"),
            "mpn respond": lambda: sandbox.run("mpn", "respond", sent[-1], "Yes."),
            "mpn await": lambda: sandbox.run("mpn", "await", sent[-1]),
            **_lines(sandbox, "mpn journal", "mpn leave --name guest", "miadi-agent check scout"),
        }
    )


def _terminals(sandbox: Sandbox) -> Iterator[Result]:
    verbs = ("list", "crashes", "resume --print garden:0.0", "restore --dry-run")
    lines = [*(f"miadi-console terminals {verb}" for verb in verbs), "miadi-console tmux save"]
    yield from _in_turn(_lines(sandbox, *lines, "miadi-console status", "miadi-console --help"))


def _hooks(sandbox: Sandbox) -> Iterator[Result]:
    cwd = str(chronicle.root(sandbox) / world.episode_name(0))

    def hook(plugin: str, name: str, event: str) -> Callable[[], object]:
        payload = {
            "hook_event_name": event,
            "session_id": panes.session_id(0),
            "source": "resume",
            "cwd": cwd,
        }
        launcher = places.plugin_file(plugin, "launch")
        return lambda: sandbox.run(launcher, "hook", name, input=json.dumps(payload))

    yield from _in_turn(
        {
            "Mia's SessionStart": hook("mia-episode-companion", "mia", "SessionStart"),
            "the network's SessionStart": hook("miadi-pi-network", "network", "SessionStart"),
        }
    )


def run(size: world.Size) -> Iterator[Result]:
    with worlds.whole(size) as sandbox:
        tailscale(sandbox)
        sandbox.run("miadi-console", "phone", "ensure")
        sandbox.git(chronicle.root(sandbox), "merge", "--quiet")
        yield from _takes(sandbox, size.episodes - 1, VERBS)
        yield from _takes(sandbox, 0, ["commit TAKE"], ", in the oldest episode")
        for part in (_whole_chronicle, _phone, _diary, _terminals, _hooks, _network):
            yield from part(sandbox)
