"""Builds every part of the sample world. Everything in it is invented."""

from miadi_tui.demo import chronicle, diary, panes, room
from miadi_tui.demo.sandbox import Sandbox
from miadi_tui.demo.world import SMALL, Size


def build(sandbox: Sandbox, size: Size = SMALL) -> None:
    """Each part makes its files, starts its processes, and adds its variables to `sandbox.env`."""
    for part in (chronicle, diary, room, panes):
        part.build(sandbox, size)
