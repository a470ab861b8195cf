"""The sizes and names of the sample world that the demo, tests and benchmarks share."""

import time
from typing import NamedTuple


class Size(NamedTuple):
    episodes: int
    takes: int
    entries: int
    peers: int
    panes: int


SMALL = Size(episodes=4, takes=14, entries=6, peers=3, panes=6)
LARGE = Size(episodes=400, takes=10_000, entries=1000, peers=50, panes=100)
HUGE = Size(*(10 * number for number in LARGE))

_SLUGS = ("river-walk", "seed-library", "winter-kitchen", "night-ferry", "paper-lanterns", "north-orchard")


def episode_name(index: int) -> str:
    """The folder of a sample episode. The chronicle holds these, and the agents work in them."""
    day = time.strftime("%Y-%m-%d", time.gmtime(1_789_862_400 + index * 86_400))
    return f"{day}-episode-{349 + index}-{_SLUGS[index % len(_SLUGS)]}"
