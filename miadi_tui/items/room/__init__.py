"""Room: prompts that await an answer, the peers, and the conversations in the message log."""

from miadi_tui.backends.network.room_records import Room
from miadi_tui.backends.platform.source import Item
from miadi_tui.backends.platform.text import count
from miadi_tui.items.feeds import Readings
from miadi_tui.items.kinds import Content, SystemView
from miadi_tui.items.room import peer_item, prompt_items, thread_item  # noqa: F401 - each declares its kinds
from miadi_tui.items.rows import Heading
from miadi_tui.items.viewer import ViewOptions


class RoomView(SystemView[Room]):
    name = "room"

    def items(self, snapshot: Room, options: ViewOptions) -> list[Item]:
        items: list[Item] = []
        for title, group in (
            ("Inbox", snapshot.prompts),
            ("Not delivered", snapshot.stranded),
            ("Peers", snapshot.members),
            ("Conversations", snapshot.threads),
        ):
            items += [Heading(title), *group] if group else []
        return items

    def title(self, snapshot: Room, options: ViewOptions) -> str:
        counts = count(len(snapshot.prompts), "prompt")
        counts += "" if snapshot.recalled else f" · {count(len(snapshot.members), 'peer')}"
        return f"{'stale · ' if snapshot.outage else ''}{snapshot.person} @ {snapshot.project} · {counts}"

    def empty(self, snapshot: Room) -> str:
        if snapshot.outage:
            return "Nothing to show until that is fixed."
        return f"Nobody else is in {snapshot.project}. Run `mpn join` in an agent's session to bring it here."

    def status(self, snapshot: Room) -> str:
        return "" if snapshot.recalled else snapshot.outage or "hub online"

    def content(self, readings: Readings, options: ViewOptions) -> Content:
        content = super().content(readings, options)
        room = readings[self.name].snapshot if self.name in readings else None
        return content._replace(stale=True) if room and room.outage else content


view = RoomView()
