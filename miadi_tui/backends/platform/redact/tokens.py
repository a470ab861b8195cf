"""Secrets known by their own shape. Every string comes through here, so the usual path uses no pattern."""

from miadi_tui.backends.platform.redact.scan import Scan, mixed_case, pattern, random_looking, words

_SHORTEST = b"w" * 15
# No name starts like these: the prefix and the least length of what follows it are enough.
_CERTAIN = {
    10: "sk-ant- xoxa- xoxb- xoxc- xoxd- xoxe- xoxp- xoxr- xoxs- xapp- sk_live_ rk_live_ sk_test_ rk_test_",
    16: "mwt_ ghp_ gho_ ghu_ ghs_ ghr_ glpat- glptt- gldt- glrt- glsa_ whsec_ shpat_ shpca_ shppa_ shpss_ "
    "dop_v1_ doo_v1_ dor_v1_ sk-proj- sk-svcacct- sk-admin- sk-or-v1- GOCSPX- tskey- AGE-SECRET-KEY-",
    20: "github_pat_ pypi-Ag xkeysib- sq0atp- sq0csp- PMAK- NRAK- ATATT ATBB sntrys_ sntryu_ "
    "lin_api_ dckr_pat_",
    30: "AIza",
}
# These also start ordinary names, so what follows must be unlike words.
_LIKELY = {
    12: "mr_",
    20: "sk- sk_ hf_ npm_ gsk_ xai- pplx- r8_ nvapi- sbp_ glc_ ntn_ secret_ figd_ rubygems_ lsv2_ tvly- "
    "pcsk_ pul- nfp_ rnd_ phx_ ops_ re_",
    32: "key- dapi SK",
}
_BASE64 = r"[A-Za-z0-9+/]{300,}|[A-Za-z0-9+/]{0,76}\n(?:[A-Za-z0-9+/]{76}\n)*[A-Za-z0-9+/]{76}(?=\n)"
_AWS = ("AKIA", "ASIA", "ABIA", "ACCA")
_BEFORE_A_DOT = tuple(words("ya29. SG. hvs. hvb. hvr. dp.pt. dp.st. dp.ct. atlasv1. sl. sk."))
_SECRET_WORDS = words("sk key api apikey pat tok token secret live prod")
_ID_WORDS = words(
    "id msg req toolu srvtoolu mcptoolu call chatcmpl resp run file session thread user org pk pub public "
    "sha sha1 sha256 sha384 sha512 md5 hash commit trace cs"
)

_BY_START: dict[str, list[tuple[str, int, bool]]] = {}
for _table in (_CERTAIN, _LIKELY):
    for _least, _prefixes in _table.items():
        for _prefix in _prefixes.split():
            _BY_START.setdefault(_prefix[:2], []).append((_prefix, _least, _table is _CERTAIN))


def _unlike_words(tail: str) -> bool:
    return random_looking(tail, 12) or (len(tail) >= 20 and tail.isalnum())


def _is_hex(text: str) -> bool:
    return not text.strip("0123456789abcdef")


def _listed(word: str) -> bool:
    for prefix, least, certain in _BY_START.get(word[:2], ()):
        if not word.startswith(prefix) or len(tail := word[len(prefix) :]) < least:
            continue
        if certain or (_unlike_words(tail) if prefix[-1] in "_-" else len(tail) == least and _is_hex(tail)):
            return True
    return word.startswith(_AWS) and len(word) >= 20 and word[:20].isalnum() and word[:20].isupper()


def _unlisted(word: str) -> bool:
    """`vendor_live_<random>`, or any short prefix before more randomness than an id carries."""
    head, _, tail = word.replace("-", "_").rpartition("_")
    if len(tail) < 20 or not 1 < len(head) <= 30 or not head.islower() or not random_looking(tail):
        return False
    labels = head.split("_")
    if not _ID_WORDS.isdisjoint(labels):
        return False
    return not _SECRET_WORDS.isdisjoint(labels) or (len(tail) >= 32 and mixed_case(tail))


def _past_escape(text: str, start: int) -> int:
    r"""`\n`, `%20` and colour codes end in letters or digits, which join the word after them."""
    escape = pattern(r"\\(?:[nrt]|u[0-9a-fA-F]{4})|%[0-9A-F]{2}|[\[;][0-9]{0,3}[mK]").match(text, start - 1)
    return escape.end() if escape else start


def _dotted(scan: Scan, start: int, shape: str = r"[\w-]+(?:\.[\w-]+)*") -> int:
    found = pattern(shape).match(scan.text, start)
    return scan.hide(start, found.end()) if found else start


def _bare(scan: Scan, start: int, end: int) -> int:
    word = scan.text[start:end]
    alone = start == 0 and end == len(scan.text)
    whole = len(word) >= 24 or scan.text[end : end + 1] in "+/=" or scan.text[start - 1] in "+/"
    if alone or not whole or len(word) > 200 or not word.isalnum() or not random_looking(word, 15):
        return end
    from miadi_tui.backends.platform.redact import nearby

    return max(end, nearby.announced(scan, start, end))


def _examine(scan: Scan, start: int, end: int) -> int:
    text = scan.text
    word = text[start:end]
    if word[0] == "-":  # a removed line of a diff, or a shell default
        word = word.lstrip("-")
        start = end - len(word)
    if (word[:2] in _BY_START or word.startswith(_AWS)) and _listed(word):
        if word.startswith(_AWS):  # a credentials table has the secret half next
            if secret := pattern(r"[,:\s]{1,3}([A-Za-z0-9/+]{40})(?![\w/+])").match(text, end):
                scan.hide(*secret.span(1))
            return scan.hide(start, end)
        return _dotted(scan, start, r"[\w-]+(?:\.[\w-]{16,})*=*")
    if word.startswith("eyJ"):
        return _dotted(scan, start, r"[\w-]+\.[\w-]*\.[\w-]*[\w=](?:\.[\w-]+)*|[\w-]+\.eyJ[\w-]*")
    if 23 <= len(word) <= 300 and _unlisted(word):
        return scan.hide(start, end)
    if word.islower():
        return _bare(scan, start, end) if len(word) >= 32 else end
    before = text[start - 1 : start]
    if before == "." and text.endswith(_BEFORE_A_DOT, 0, start) and random_looking(word):
        return _dotted(scan, start)
    if before == ":" and word.startswith("AA") and len(word) >= 34 and text[start - 7 : start - 1].isdigit():
        return scan.hide(start, end)  # Telegram
    if before == "/" and word.startswith("0") and text.endswith("1//", 0, start) and len(word) >= 40:
        return scan.hide(start, end)  # Google's refresh tokens
    if word[:1] in "MNO" and text.startswith(".", end) and random_looking(word, 24):
        return _dotted(scan, start, r"\w{24,28}\.[\w-]{6}\.[\w-]{27,}")  # Discord
    return _bare(scan, start, end)


def find(scan: Scan) -> None:
    text, runs = scan.text, scan.words
    start = runs.find(_SHORTEST)
    while start >= 0:
        end = scan.word_end(start)
        done = _examine(scan, start, end)
        if text.startswith("+", end) and (encoded := pattern(_BASE64).match(text, end)):
            done = max(done, scan.word_end(encoded.end()))  # an image holds a long word every few dozen bytes
        if start and text[start - 1] in "\\%[;" and start < (inner := _past_escape(text, start)) < end:
            done = max(done, _examine(scan, inner, end))
        start = runs.find(_SHORTEST, max(done, end))
