"""What is left to do after an upgrade."""

from collections.abc import Iterator

from miadi_tui.backends.doctor.finding import Finding
from miadi_tui.backends.platform import places
from miadi_tui.backends.setup import outdated, plugins_part, setup_parts
from miadi_tui.backends.setup.change import OwnFile, Wishes
from miadi_tui.backends.setup.change_log import ChangeLog

_CONSOLE = ("a console", "Quit it with q, and open it again.")
# By command and first argument. The resident console renews itself, and the rest end soon enough.
_LASTING = {
    (places.APP, ""): _CONSOLE,
    (places.APP, "--screen"): _CONSOLE,
    (places.APP, "phone"): ("the phone service", "Run `miadi-console phone stop`, then `phone ensure`."),
    (places.APP, "hub"): ("the hub", "End it, and start it again. It keeps its messages."),
    ("mpn", "serve"): ("`mpn serve`", "End it, and start it again."),
}


def programs() -> Iterator[Finding]:
    for name in dict(_LASTING.keys()):
        for script in outdated.programs(name):
            if known := _LASTING.get((name, "".join(script.arguments[:1]).partition("=")[0])):
                place = plugins_part.whereabouts([script.process.pid])[0]
                yield Finding("upgrade", "warning", f"{known[0]} ({place}) runs the earlier code", known[1])


def files() -> Iterator[Finding]:
    def old(change: object) -> bool:
        return isinstance(change, OwnFile) and outdated.is_from_before(change.path)

    for name in dict.fromkeys(part for part, change in ChangeLog().entries if old(change)):
        if any(map(old, setup_parts.plan([name], Wishes())[0].changes)):
            evidence = f"the files of setup's {name} part are from an earlier version"
            yield Finding("upgrade", "warning", evidence, f"Run `miadi-console setup {name}`.")
