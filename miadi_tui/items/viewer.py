"""One user's look at the live sources. Several viewers may share the sources, and share nothing else."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.source import S, Source
from miadi_tui.items.feeds import Feeds

AnySource = TypeVar("AnySource", bound=Source[Any])


@dataclass
class ViewOptions:
    snoozed: bool = False
    baseline: bool = False
    all_panes: bool = False
    past: bool = False  # past sessions in place of the panes
    agent_view: str = ""  # empty for the first that an agent has
    grouping: str = ""  # empty for that of the settings


class Undo(NamedTuple):
    screen: str
    run: Callable[[], str]


@dataclass
class Viewer:
    feeds: Feeds
    options: ViewOptions = field(default_factory=ViewOptions)
    undos: list[list[Undo]] = field(default_factory=list)  # one list for each action, oldest first

    def source(self, source: type[AnySource]) -> AnySource:
        for feed in list(self.feeds.running.values()):
            if isinstance(feed.source, source):
                return feed.source
        raise Problem("the console is still starting", "Try again in a moment.")

    def snapshot(self, source: type[Source[S]]) -> S | None:
        """The latest of any system; None while it is loading or not in use."""
        feeds = list(self.feeds.running.values())
        return next((feed.reading.snapshot for feed in feeds if isinstance(feed.source, source)), None)
