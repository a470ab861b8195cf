"""Version 1 of drafts, snoozes, counts, captures, restore and setup opens whole."""

import json
from hashlib import sha256
from types import SimpleNamespace

from miadi_tui.backends.agents import binding_trust, capture_paths
from miadi_tui.backends.agents.bindings import Bindings
from miadi_tui.backends.capture import session_timeline, token_usage
from miadi_tui.backends.network.room_records import draft_of
from miadi_tui.backends.platform import drafts, hook_failures, published_counts, tmux
from miadi_tui.backends.platform.source import Need
from miadi_tui.backends.takes.source import TakesSource
from miadi_tui.backends.terminals import restore_state
from miadi_tui.items import snoozes
from tests.support.host import SETTINGS, Host
from tests.support.stored import EPISODE, V1, WRITTEN, fields, files_in, unpack


def test_the_files_are_those_that_the_release_wrote():
    """They are never edited: a change of format adds a migration, and a folder for the new version."""
    digest = sha256()
    for path in files_in(V1):
        digest.update(bytes(path.relative_to(V1)) + path.read_bytes())
    assert digest.hexdigest()[:16] == "3e8d30b6cd843d88"


def test_drafts(home):
    assert drafts.read(draft_of("m-open")) == "Gardons le début.\n\nStart on the bridge."
    assert drafts.read("agent:s-garden") == "add a quick retry"


def test_snoozes_still_name_their_items(home):
    [take] = [need for need in TakesSource().read().needs if need.why == "unheard"]
    prompt = Need(SimpleNamespace(id=draft_of("m-open")), "prompts", "prompt", WRITTEN + 20, blocks=True)
    assert snoozes.read() == {take.key: WRITTEN + 3600, prompt.key: WRITTEN + 7200}


def test_the_counts_of_a_console_that_was_started_before_the_upgrade(home, still_running):
    assert published_counts.read() == {"takes": 1, "diary": 2, "prompts": 3, "agents": 4}


def test_hook_failures(home):
    assert hook_failures.recent() == [
        (WRITTEN + 1, "capture Stop", "the disk is full"),
        (WRITTEN + 2, "teams", "teams.json is damaged"),
    ]


def test_the_timeline_and_token_count_of_a_capture(home):
    assert [fields(moment, "at kind label text") for moment in session_timeline.timeline("s-garden")] == [
        (WRITTEN, "start", "startup", ""),
        (WRITTEN + 1, "prompt", "", "Sème les haricots."),
        (WRITTEN + 2, "tool", "Bash", "make sow"),
        (WRITTEN + 4, "reply", "", "Sown."),
        (WRITTEN + 5, "end", "logout", ""),
    ]
    tokens = token_usage.tokens("s-garden")
    assert fields(tokens, "input output cache_read cache_write context") == (30, 60, 90, 120, 160)
    assert fields(tokens, "model whole") == ("sample", True)


def test_launches(home):
    [run] = Bindings().read(capture_paths.own_launches("s-garden"))
    assert fields(run, "session_id agent name alias") == ("s-garden", "claude", "beans", "gardener")
    assert fields(run, "began pid pid_start team episode") == (WRITTEN, 5_000_002, "2002", "growers", EPISODE)
    assert fields(run, "cwd config") == (f"{home}/garden", f"{home}/.claude")
    assert run.argv == ("claude", "--model", "opus")
    assert run.transcript == f"{home}/.claude/projects/garden/s-garden.jsonl"
    assert fields(run.place, "address pane_id") == ("work:1.2", "%7")
    assert run.on(tmux.Server(socket="/run/sample/tmux", pid=5_000_003, started=WRITTEN - 60))
    assert binding_trust.vouched_for(run)


def test_restore_attempts_and_dismissals(home):
    tried = restore_state.read()
    attempt = tried.on(tmux.Server(socket="", pid=5_000_003, started=WRITTEN - 60), "s-garden")
    assert fields(attempt, "outcome reason") == ("failed", "it exited at once")
    assert fields(attempt, "began at") == (WRITTEN + 65, WRITTEN + 70)
    assert tried.dismissed == {"s-ferry": WRITTEN + 71}
    assert tried.servers == [WRITTEN - 60]
    assert tried.dead == {"s-kitchen": (WRITTEN + 72, WRITTEN + 140)}


def test_a_setup_with_every_kind_of_change_is_undone_to_the_byte(sandbox):
    host = Host(sandbox)
    unpack(V1 / "setup", host.home)
    for unit in ("miadi-tmux.service", "miadi-tmux-save.timer"):
        (host.enabled_units / unit).touch()
    [settings] = (path.read_bytes() for path in host.home.glob(".local/state/*/setup-backups/*settings*"))
    (host.home / ".gitconfig").unlink()
    host.setup("--undo", "--yes")
    assert {name: found[1] for name, found in host.tree().items() if found[1] is not False} == {
        ".claude/settings.json": settings,
        ".config/miadi-console/config.toml": b'# mine\n[takes]\nchronicle_root = "/srv/sample/earlier"\n',
        ".tmux.conf": "# à moi\nset -g mouse on\n".encode(),
    }
    assert host.settings()["hooks"] == SETTINGS["hooks"]
    installed = json.loads((host.home / ".claude/plugins/installed_plugins.json").read_text())["plugins"]
    assert list(installed) == host.plugins_on() == ["miadi-pi-network@miadi-orchestration-kit"]
    assert not list(host.enabled_units.iterdir())
