"""Every system, registered once. Only names are here, since each command loads this."""

from typing import NamedTuple


class RegisteredSystem(NamedTuple):
    screen: str  # the package of `items` that defines its view and its kinds
    source: str  # `module:class`, under miadi_tui
    counts: str = ""  # the kind of need that the screen's tab counts


SYSTEMS = {
    "approvals": RegisteredSystem("now", "backends.approvals.source:ApprovalsSource"),
    "outbox": RegisteredSystem("now", "items.now.outbox_source:OutboxSource"),
    "recordings": RegisteredSystem("now", "backends.phone.unsent:UnsentSource"),
    "snoozes": RegisteredSystem("now", "items.snoozes:SnoozesSource"),
    "takes": RegisteredSystem("takes", "items.recorder_source:TakesAndRecorderSource", "takes"),
    "diary": RegisteredSystem("diary", "backends.diary.source:DiarySource", "diary"),
    "room": RegisteredSystem("room", "backends.network.source:RoomSource", "prompts"),
    "sessions": RegisteredSystem("terminals", "backends.search.past_sessions:PastSource"),
    "prompts": RegisteredSystem("terminals", "backends.terminals.prompt_source:PromptsSource"),
    "hosts": RegisteredSystem("terminals", "items.hosts.source:HostsSource"),
    "terminals": RegisteredSystem("terminals", "backends.terminals.source:TerminalsSource", "agents"),
}
NAMES = tuple(dict.fromkeys(system.screen for system in SYSTEMS.values()))  # the console opens on the first
QUICKEST = "takes"  # its index gives Now rows before any source has been read
