"""A secret that nothing assigns: it stands out from its text, and a telling word is near or above it."""

from miadi_tui.backends.platform.redact import tables, values
from miadi_tui.backends.platform.redact.scan import Scan, mixed_case, pattern

_REACH = 90
_OF_AN_ID = r"(?<![a-z])(?:u?u?id|hash\w*|\w*sum|sha\d*|md5|digest|nonce|e?tag|cursor|\w*print|commit|rev\w*)"
_OF_A_SECRET = (
    r"(?:token|secrets?|password|credentials?|creds|login|auth|hmac|jwt|_seed|_pat|sess(?:ion)?id|[?&](?:key|appid)"
    r"|(?<![a-z])(?:(?<!_)tokens|salt|pepper|sign(?:ing)?|jeton|cl. (?:d.)?api"
    r"|(?:api|access|private|licen[cs]e|unseal|recovery|the|my|your|this|new).?keys?))(?![a-z])"
)
# What may stand between such a word and its value.
_BETWEEN = (
    r"[^\n]*(?:[\"'`=:>?|]|\b(?:is|was|est) ) *"  # anything, up to a sign or a verb
    r"|(?: +-\w+| +\w+ +-\w)?[ \t]+"  # space, or a flag
    r"|[^\n]*\n\s*(?:<\w+>|- +)?|:\r?\n +[\w-]+: +[\"']?"  # the end of the line, when the value is below
)
_PASSWORD_WORD = (
    r"(?:pass(?:word|wd|phrase|code|e)|(?<![a-z0-9+/])(?:pwd?|mdp|creds|credentials|login(?= is|:)))\b"
)
_BEFORE_A_PASSWORD = r"(?:^|[:|?/]|\b(?:is|to|was|est|now)|'s) +$|(?<!for )[\"'`]$|\w:$|\n\s*$"
_ANOTHER_MATTER = rf"(?i){_OF_AN_ID}\b|\w=|[^:{{\s] *\n|\n\s*\S.*\n"
_ENCODED = rf"[a-z0-9+/\r\n]{{{_REACH}}}"  # lines of base64 spell any short word by chance


def announced(scan: Scan, start: int, end: int) -> int:
    """A random string with no prefix is an id or a hash, unless the words around it say otherwise."""
    text, word = scan.text, scan.text[start:end]
    if text[start - 1 : start] in ("+", "/") or text[end : end + 1] in ("+", "/", "="):
        start, end = _as_base64(text, start, end)
        if not values.encoded(word := text[start:end]):
            return start
    elif word.isalpha() and values.in_words(word):
        return start
    before, after = scan.lower[max(0, start - _REACH) : start], scan.lower[end : end + 60].partition("\n")[0]
    if before[-1:] not in " \t\n\"'`=:>" or pattern(_ENCODED).match(before):
        return start
    told = [*pattern(_OF_A_SECRET).finditer(before)][-1:]
    between = before[told[0].end() :] if told else ""
    if (
        pattern(_BETWEEN).fullmatch(between)
        and not pattern(rf"{_OF_AN_ID}(?![a-z])|pub").search(between)
        and ("\n" not in between or not after.strip(" \"',\r") or after.startswith("</"))
    ):
        return scan.hide(start, end)
    # Hashes have one case, so a string of both needs less to give it away.
    if not mixed_case(word) or pattern(rf"(?:(?<!secret.)id|{_OF_AN_ID}|pub\w*)\W*$").search(before):
        return start
    variable = pattern(r"\b[A-Z][A-Z0-9_]+=[\"']?$").search(text, max(0, start - _REACH), start)
    around = before[-60:] + after
    spoken_of = pattern(r"(?:token|secret|password|credentials?|login|[a-z] key)(?![a-z])").search(around)
    return scan.hide(start, end) if variable or (spoken_of and word.isalnum()) else start


def _as_base64(text: str, start: int, end: int) -> tuple[int, int]:
    """A word ends at `+` and `/`. Base64 does not."""
    ahead = pattern(r"[A-Za-z0-9+/]{0,200}={0,2}").match(text, end)
    behind = pattern(r"[A-Za-z0-9+/]*").match(text[max(0, start - 200) : start][::-1])
    assert ahead and behind
    return start - behind.end(), ahead.end()


def password(scan: Scan, at: int) -> int:
    """`Password for ana: x`, `I changed the password to x`, `| password | x |`, or a column of them."""
    start, end = scan.word(at)
    found = pattern(_PASSWORD_WORD).match(scan.lower, at)
    if found is None or found.end() != end or scan.lower.endswith("/etc/", 0, start):
        return end
    if scan.lower[start:end] != "login":
        tables.column(scan, start, end)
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
