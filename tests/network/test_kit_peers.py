import json

import pytest

from miadi_tui.backends.network import kit_peers
from miadi_tui.backends.network.source import RoomSource
from tests.support.kit import run_script
from tests.support.network import identity_file


def kept_by(room, name):
    keeper = run_script(room.sandbox, "mpn.mjs", "keepalive", "--name", name)
    path = identity_file("miette")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"keepalive_pid": keeper.pid}))
    return keeper


@pytest.mark.parametrize("verb", ["join", "leave"])
def test_the_kits_keepalive_is_ended_and_another_peers_is_not(room, verb):
    room.join("miette", "--no-keepalive")
    stranger = kept_by(room, "otter")
    room.join("miette", "--no-keepalive")
    keeper = kept_by(room, "miette")
    room.mpn(verb, "--name", "miette")
    assert keeper.wait(30) == -15 and stranger.poll() is None


def test_room_sees_the_kits_waiting_inbox_and_its_serve(room):
    for name in ("miette", "otter", "wren"):
        room.join(name)
    run_script(room.sandbox, "mpn.mjs", "inbox", "--wait", "600", env={"MIADI_PI_NETWORK_NAME": "miette"})
    run_script(room.sandbox, "mpn.mjs", "serve", "--name", "otter")
    run_script(room.sandbox, "mpn.mjs", "inbox", "--name", "wren")
    run_script(room.sandbox, "mpn.mjs", "serve", "--name", "wren", env={"HOME": "/another/home"})
    kit_peers._waiting.cache_clear()
    seen = {each.card.name: each.listener and each.listener.kind for each in RoomSource().read().members}
    assert seen == {"miette": "inbox", "otter": "serve", "wren": None}
