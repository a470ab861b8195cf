"""How this session stands with the hub. Asking changes nothing."""

from typing import Literal, NamedTuple

from miadi_tui.backends.network import calling_peer, peer_text, settings
from miadi_tui.backends.network.client import HubClient
from miadi_tui.backends.network.identity import Identity
from miadi_tui.backends.network.protocol import Health, HubProblem, Unreachable, WrongToken
from miadi_tui.backends.platform import processes

HEALTH_SECONDS = 6.0
TokenState = Literal["set", "missing", "refused"]


class PeerStatus(NamedTuple):
    url: str
    health: Health | None
    unreachable: str  # why there is no health
    token: TokenState
    name: str
    project: str
    session_id: str | None  # None until joined
    keepalive_pid: int | None
    keepalive_alive: bool
    presence: str
    peers: list[str] | None  # None if the hub would not say

    def lines(self) -> list[str]:
        hub = f"UNREACHABLE ({self.unreachable})"
        if self.health:
            hub = "ok (protocol v{}, {} agents, {} messages)".format(*self.health)
        token = {
            "missing": f"MISSING (export {settings.TOKEN_VARIABLE})",
            "refused": "set, but REFUSED by the hub (401 unauthorized)",
        }.get(self.token, "set")
        rows = [("hub", f"{self.url} {hub}"), ("token", token)]
        if self.session_id is None:
            rows += [("peer", f'not joined (name would be "{self.name}", project "{self.project}")')]
        else:
            keeper = f"pid {self.keepalive_pid} {'alive' if self.keepalive_alive else 'dead'}"
            advice = "" if self.keepalive_alive else " (`mpn join` starts one)"
            rows += [
                ("peer", f"{self.name} @ {self.project} (session {self.session_id})"),
                ("keepalive", (keeper if self.keepalive_pid else "none") + advice),
                ("presence", self.presence),
            ]
            if self.peers is not None:
                names = ", ".join(map(peer_text.name, self.peers))
                rows += [("peers", f"{len(self.peers)}: {names}" if names else "0")]
        return [peer_text.labelled(*row) for row in rows]


def _keeper_alive(own: Identity) -> bool:
    if own.keepalive_pid is None:
        return False
    if (keeper := own.memory.keeper) and keeper.pid == own.keepalive_pid:
        return keeper.alive
    return "keepalive" in processes.launch(own.keepalive_pid).argv  # the kit started it


def _why(problem: HubProblem) -> str:
    return problem.why if isinstance(problem, Unreachable) else problem.cause


def read(flag: str | None = None, seconds: float = HEALTH_SECONDS) -> PeerStatus:
    hub, own = HubClient(settings.URL(), settings.token(), seconds), calling_peer.named(flag)
    name, project = (
        (own.profile.name, own.profile.project) if own else (flag or settings.NAME(), settings.PROJECT())
    )
    session = own.profile.session_id if own else None
    token: TokenState = "set" if settings.token() else "missing"
    health, why, peers, presence = None, "", None, "unknown (no token)"
    try:
        health = hub.health()
        if token == "set":
            cards = hub.agents(project)
            peers = [card.name for card in cards if card.session_id != session]
            presence = "not registered (the next command or heartbeat registers it again)"
            for card in cards:
                if card.session_id == session:
                    presence = card.status + ("" if card.name == name else f" as {peer_text.name(card.name)}")
    except WrongToken:
        token, presence = "refused", "unknown (unauthorized)"
    except HubProblem as problem:
        why, presence = "" if health else _why(problem), f"unknown ({_why(problem)})"
    finally:
        hub.close()
    keeper, alive = (own.keepalive_pid, _keeper_alive(own)) if own else (None, False)
    return PeerStatus(hub.url, health, why, token, name, project, session, keeper, alive, presence, peers)
