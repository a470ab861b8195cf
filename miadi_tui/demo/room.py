"""A running hub with sample peers that heartbeat, ask and answer."""

import sys
from contextlib import closing

from miadi_tui.backends.network import person
from miadi_tui.backends.network.client import HubClient
from miadi_tui.backends.network.protocol import Message
from miadi_tui.backends.network.settings import PERSON, PROJECT, TOKEN_VARIABLE, URL
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.demo import peers, sample_hub
from miadi_tui.demo.sandbox import Sandbox
from miadi_tui.demo.world import Size

NEW_PROMPT = "The river-walk cut is ready. Do you want the long opening kept, or shall I start on the bridge?"


def build(sandbox: Sandbox, size: Size) -> None:
    sample_hub.start(sandbox)
    crowd = sandbox.start(sys.executable, "-m", peers.__name__, str(size.peers))
    assert crowd.stdout and crowd.stderr
    if not crowd.stdout.readline():
        raise Problem(f"the sample peers did not start: {crowd.stderr.read()}")


def _client(sandbox: Sandbox) -> closing[HubClient]:
    return closing(HubClient(sandbox.env[URL.env], sandbox.env[TOKEN_VARIABLE]))


def ask_person(sandbox: Sandbox, text: str = NEW_PROMPT) -> str:
    """The sample peer `planner` prompts the user. Returns the message's id."""
    project = sandbox.env.get(PROJECT.env, PROJECT.default)
    user = person.profile(project, sandbox.env.get(PERSON.env) or sandbox.env["USER"])
    with _client(sandbox) as client:
        client.register(user)
        return client.send(project, peers.ASKER, user.session_id, text).msg_id


def outcome(sandbox: Sandbox, msg_id: str) -> Message:
    """That prompt as `planner` sees it: `.status`, and `.response` once it is answered."""
    with _client(sandbox) as client:
        return client.message(msg_id, peers.ASKER)
