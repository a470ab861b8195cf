"""A password that nothing assigns: it stands out from its text, and a telling word is near or above it."""

from miadi_tui.backends.platform.redact import values
from miadi_tui.backends.platform.redact.scan import Scan, pattern

_REACH = 90
_OF_AN_ID = r"(?<![a-z])(?:u?u?id|hash\w*|\w*sum|sha\d*|md5|digest|nonce|e?tag|cursor|\w*print|commit|rev\w*)"
_PASSWORD_WORD = (
    r"(?:pass(?:word|wd|phrase|code|e)|(?<![a-z0-9+/])(?:pwd?|mdp|creds|credentials|login(?= is|:)))\b"
)
_BEFORE_A_PASSWORD = r"(?:^|[:|?/]|\b(?:is|to|was|est|now)|'s) +$|(?<!for )[\"'`]$|\w:$|\n\s*$"
_ANOTHER_MATTER = rf"(?i){_OF_AN_ID}\b|\w=|[^:{{\s] *\n|\n\s*\S.*\n"


def password(scan: Scan, at: int) -> int:
    """`Password for ana: x`, `I changed the password to x` or `| password | x |`."""
    start, end = scan.word(at)
    found = pattern(_PASSWORD_WORD).match(scan.lower, at)
    if found is None or found.end() != end or scan.lower.endswith("/etc/", 0, start):
        return end
    before = scan.line_before(start)[-60:]
    said = values.has_digit(before) and pattern(r"(?<!\S)(\S+) (?:is|as|est) (?:\w+ ){1,3}$").search(before)
    if said and values.like_a_password(said[1].strip("\"'`")):
        scan.hide(start - len(said[0]), start - len(said[0]) + len(said[1]))
    # An assignment is judged by its own rule, and what follows its value is something else.
    weak = found[0] == "credentials"  # too weak a name for that rule
    if not weak and pattern(r"\\*[\"']?\]? ?[=:] *(?![\w.@-]+[:/ ]{1,3}\S)\S|=").match(scan.text, end):
        return end
    ahead = scan.text[end : end + _REACH]
    for word in pattern(r"[^\s\"'`:|]{7,}").finditer(ahead) if values.has_digit(ahead) else ():
        if not values.like_a_password(word[0]):
            continue
        between = ahead[: word.start()]
        if pattern(_ANOTHER_MATTER).search(between):
            break
        if pattern(_BEFORE_A_PASSWORD).search(between):
            whole = pattern(r"[^\s\"'`]{1,300}").match(scan.text, end + word.start())
            assert whole
            return scan.hide(*whole.span())
    return end
