"""`reply --related LABEL=TARGET`, as the cards that the kit's phone page and ours both show."""

import re

from miadi_tui.backends.references import opening, spelling


def parse(given: str) -> tuple[str, str] | None:
    """A label may hold `=`, and so may an address: the first one before a scheme parts them, or the last."""
    found = re.fullmatch(r"\s*(\S.*?)\s*=\s*([a-zA-Z][\w+.-]*:\S+|/\S*|[^=\s][^=]*?)\s*", given)
    return (found[1], found[2]) if found else None


def card(label: str, target: str) -> dict[str, str]:
    """A target that has no web address stays as it is, and shows as text."""
    if issue := re.fullmatch(r"([\w.-]+/[\w.-]+)#([0-9]+)", target):
        return {"label": label, "href": f"https://github.com/{issue[1]}/issues/{issue[2]}", "kind": "issue"}
    page = spelling.within(target) == [target] and opening.page(target)
    return {"label": label, "href": page or target, "kind": "link"}
