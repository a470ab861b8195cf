"""`python -m miadi_tui.demo.peers COUNT`: invented peers in one process. It prints a line once ready."""

import itertools
import sys
import threading
import time
from contextlib import suppress

from miadi_tui.backends.network import claims, client, identity
from miadi_tui.backends.network.message_log import me
from miadi_tui.backends.network.peer import Peer
from miadi_tui.backends.network.person import Person
from miadi_tui.backends.network.protocol import Message, Profile, Prompt
from miadi_tui.backends.platform.problem import Problem

ASKER = "sample-planner"
THINKING_SECONDS = 1.5

_ROLES = (
    ("planner", "claude-code", 41, "Plans each episode and challenges the approach"),
    ("builder", "claude-code", 67, "Implements and verifies"),
    ("archivist", "pi", 12, "Keeps the chronicle's index and finds old takes"),
)
_ANSWERS = (
    "Done. The checks pass, and I left a note in the episode folder.",
    "I looked: nothing else depends on it, so it is safe to go ahead.",
    "Yes. Give me ten minutes and I will report back.",
)
_VERDICT = {"type": "object", "properties": {"publish": {"type": "boolean"}}, "required": ["publish"]}


class SamplePeer:
    def __init__(self, hub: client.HubClient, project: str, number: int) -> None:
        lap, role = divmod(number, len(_ROLES))
        name, model, used, purpose = _ROLES[role]
        name += f"-{lap + 1}" if lap else ""
        self.used = (used + 17 * lap) % 100
        self.peer = Peer(hub, Profile(project, f"sample-{name}", name, model, purpose))
        self.profile = self.peer.profile
        self._answers = itertools.cycle(_ANSWERS)
        self.peer.register()
        self.beat()

    def beat(self) -> None:
        self.peer.hub.heartbeat(self.profile.project, self.profile.session_id, self.used)

    def hear(self, event: object) -> None:
        if isinstance(event, Prompt):
            threading.Timer(THINKING_SECONDS, self._answer, [event]).start()

    def _answer(self, prompt: Prompt) -> None:
        with suppress(Problem):
            self.peer.hub.respond(prompt.msg_id, self.profile.session_id, next(self._answers))


def _remember(you: Person, sender: Profile, target: Profile, minutes: int, prompt: str, answer: str) -> None:
    """An exchange that the hub has long forgotten."""
    then = time.time() - minutes * 60
    message = Message(
        *(
            f"sample-{minutes}",
            sender.project,
            sender.session_id,
            sender.name,
            target.session_id,
            target.name,
        ),
        conversation_id="",
        response_schema=None,
        hops=0,
        created_at=then,
        expires_at=then + 1800,
        status="complete",
        response=answer,
        error="",
        completed_at=then + 30,
    )
    you.log.record(message, prompt, inbound=target == you.profile)


def _open_the_day(you: Person, planner: Profile, builder: Profile, archivist: Profile) -> None:
    him = you.profile
    you.peer.register()
    _remember(
        you, planner, him, 190, "Shall river-walk stay one episode, or become two?", "One. Keep it whole."
    )
    _remember(you, him, archivist, 75, "Which takes mention the old ferry?", "Two, both in episode 352.")
    _remember(you, him, builder, 26, "Is the seed-library page rebuilt?", "Yes, and every link resolves.")
    ask = (
        "Two takes disagree about the ending of river-walk: one stops at the bridge, one goes on to the weir."
    )
    you.hub.send(him.project, planner.session_id, him.session_id, f"{ask}\n\nWhich should I plan for?")
    verdict = "The seed-library episode passes its checks. May I publish it?"
    you.hub.send(him.project, builder.session_id, him.session_id, verdict, response_schema=_VERDICT)
    identity.write(you.hub.url, builder, you.peer.heartbeat_seconds)


def main(count: int) -> None:
    you, hub = Person(), client.configured()
    crowd = [SamplePeer(hub, you.profile.project, number) for number in range(max(count, len(_ROLES)))]
    _open_the_day(you, *(each.profile for each in crowd[: len(_ROLES)]))
    for each in crowd:  # last, since hundreds of streams opening at once keep this process busy
        each.peer.listen(each.hear, slowest_retry=2)
    with claims.listening(you.log, crowd[1].profile.session_id, claims.Holder("inbox", me())):
        print("ready", flush=True)
        for each in itertools.cycle(crowd):
            time.sleep(each.peer.heartbeat_seconds / len(crowd))
            with suppress(Problem):
                each.beat()


if __name__ == "__main__":
    main(int(sys.argv[1]))
