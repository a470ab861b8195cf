"""The random strings that stay: commits, checksums, ids, public keys, file names and encoded data."""

from binascii import a2b_base64

from miadi_tui.backends.platform.redact.scan import HASHES, SECRETS, Scan, pattern, words

_ID_PREFIXES = words(
    "id msg req toolu srvtoolu mcptoolu call chatcmpl resp run file session thread user org pk pub public "
    "sha sha1 sha256 sha384 sha512 md5 hash commit trace cs agent task cus sub evt ch pi price prod acct dpl"
)
# The ends of labels. Plain strings, since every payload has such fields and a pattern costs a hook time.
_ID_LABELS = ("_id", "-id", "Id", "ID", "uuid", "Uuid", "UUID", "Ids", "_ids", "uuids", "Uuids")
_HASH_LABELS = ("hash", "digest", "sum", "sha", "commit", "etag", "integrity", "signature", "fingerprint")
_PATH_LABELS = ("path", "cwd", "dir", "file", "socket", "folder")
_HASH_WORDS = (
    r"hash|sum\b|sums\b|sha-?\d|sha\b|md[45]|blake|digest|crc|etag|fingerprint|integrity|commit|revision"
    r"|\brev\b|\bh1:|pub(?:lic)?[ _-]?key|\bssh-(?:rsa|ed25519|dss)|\becdsa-sha2-\w+"
)
_ID_WORDS = (
    r"(?<![a-z])(?:(?:[cou]|gu|uu)?ids?|nonce|cursor|boundary|serial|traceparent|container|image|address)\b"
)
_SECRET_WORDS = (
    r"token(?!iz)|secret|passw|credential|creds|login|auth(?!or\b|ors)|jwt|bearer|[?&-]sig(?:nature)?(?==)|hook|cookie|hmac|_seed|_pat\b|salt|pepper"
    r"|sessionid|sessid|appid|jeton|cl. (?:d.)?api|signing|(?<![a-z])(?:api)?keys?(?![a-z])"
)
_OTHER_KEY = r"(?:cache|idempotency|primary|foreign|partition|sort|object|row|gpg).?keys?$"
_OF_A_REPOSITORY = r"git|/(?:commits?|blobs?|tree|raw|archive|resolve|revisions?|packages|avatar)/"
_COMMIT_VARIABLES = r"BASE|HEAD|REF|REV|OLD|NEW|GOOD|BAD|FROM|TO$|VERSION|TAG|GIT_|SHA|COMMIT|ID$|SUM|HASH"
_REQUESTS = ("get ", "post ", "put ", "delete ")
_BEFORE_DATA = ("base64,", "<base64>", "?b?", "?q?")
_LEADS_TO = r"[\w-]{0,12}[\s\"'`=:(\[<>/@#\\|-]{0,8}|\W+(?:is|was) "
# What may stand between a word and the value that it announces.
_ANNOUNCES = (
    r"[^\n]*(?:[\"'`=:>?|]|\b(?:is|was|est|be|now) ) *|(?: +-\w+| +\w+ +-\w)?[ \t]+"
    r"|[^\n]*[:>]\s*\n\s*(?:<\w+>|- +|[\w-]+: +[\"']?)?"
)


def _by_field(label: str) -> bool:
    lower = label.lower()
    named = (
        label.endswith(_ID_LABELS) or lower.endswith(_HASH_LABELS + _PATH_LABELS) or lower in ("id", "tail")
    )
    return named and "secret" not in lower


def _in_encoded_lines(text: str, start: int, end: int) -> bool:
    """A certificate or an attachment: several full lines of one width."""
    first, last = text.rfind("\n", max(0, start - 130), start) + 1, text.find("\n", end, end + 130)
    if start - first > 130:
        return False
    around = text[max(0, first - 260) : (last if last > 0 else end) + 260]
    full = r"[A-Za-z0-9+/]{60,}(?:\\n|\\)?[\"',]*\r?\n[ \t]*b?[\"']?"
    return (
        pattern(rf"(?<![A-Za-z0-9+/]){full}{full}|{full}[A-Za-z0-9+/]+=*\s+-----END").search(around)
        is not None
    )


def _encoded_prose(word: str) -> bool:
    """Base64 of words, and not of random bytes or a login."""
    if "-" in word or "_" in word:
        return False
    decoded = a2b_base64(word[: len(word) // 4 * 4])
    if b"abcdef" in decoded.lower() or b"012345" in decoded:
        return True
    letters = sum(97 <= byte <= 122 or byte in b" .\n" for byte in decoded)
    return letters >= len(decoded) * (0.7 if b" " in decoded else 0.95) and not pattern(
        r"(?i)pass|secret|token|key|=|:\S"
    ).search(decoded.decode("latin-1"))


def _word_before(text: str, start: int) -> str:
    lead = pattern(r"[^\s\"'=(,]*").match(text[max(0, start - 300) : start][::-1])
    assert lead
    return text[start - lead.end() : start]


def _in_a_file_name(text: str, start: int, end: int, path: str) -> bool:
    rooted = pattern(r"(?:file://)?(?:~|\.\.?|/[A-Za-z][a-z]+|\.[a-z]+)/").match(path + text[start:end])
    return rooted is not None or pattern(r"\.[a-z][a-z0-9]{1,4}(?![\w-])").match(text, end) is not None


def _last(words: str, before: str) -> int:
    return max((found.end() for found in pattern(words).finditer(before)), default=-1)


def _labelled(before: str, sort: str) -> tuple[int, int, bool]:
    """Where the last word for a secret ends, and the last for a harmless thing; and if that is its label."""
    secret = _last(_SECRET_WORDS, before)
    if secret >= 0 and pattern(_OTHER_KEY).search(before, 0, secret):
        secret = -1
    other = _last(_ID_WORDS if sort == "short" else f"{_HASH_WORDS}|{_ID_WORDS}", before)
    if other < max(secret, 0) or before.endswith("secret", 0, max(0, other - 3)):
        return secret, -1, False
    return (
        secret,
        other,
        pattern(_LEADS_TO).fullmatch(before, other) is not None and (other > secret or sort == "uuid"),
    )


def _announced(before: str, secret: int, sort: str, usual: bool) -> bool:
    between = before[secret:]
    if before.endswith("hook", 0, secret) and " " not in between:
        return True
    distant = (sort == "uuid" and not pattern(r"(?: id|\w*)\W*(?:is )?").fullmatch(between)) or (
        usual and pattern(r"\b(?:fix\w*|in|at)\W+$").search(between)
    )
    return not distant and pattern(_ANNOUNCES).fullmatch(between) is not None


def _checksum(scan: Scan, start: int, end: int) -> bool:
    """`sha256sum` puts a name after each, and a list of checksums says once what they are."""
    listed = (
        pattern(r"(?:  | \*| +\d+ )[\w./-]").match(scan.text, end) and scan.text[start - 1 : start] in "\n\t "
    )
    return bool(
        listed
        or pattern(f"{_HASH_WORDS}|uuid|fromhex|unhexlify").search(scan.lower, max(0, start - 600), end + 60)
    )


def known(scan: Scan, start: int, end: int, sort: str, length: int) -> bool:
    text, word = scan.text, scan.text[start:end]
    if _by_field(scan.label) and " " not in (line := scan.line_before(start)) and "://" not in line:
        return True
    if word.replace("-", "_").partition("_")[0] in _ID_PREFIXES and "secret" not in word:
        return True
    # A commit, a UUID and a short id are everywhere, and stay until something speaks against them.
    usual = sort == "uuid" or (sort == "hex" and (length == 40 or length < 32))
    before = scan.lower[max(0, start - 120) : start]
    if before.endswith("<") and text.startswith("@", end):  # a message's id
        return True
    path = _word_before(text, start)
    if ("//" in path and "file:" not in path) or before.endswith(_REQUESTS, 0, len(before) - len(path)):
        if sort == "hex" and pattern(_OF_A_REPOSITORY).search(path):
            return True
        if sort == "uuid" and path.endswith("/"):
            return "hook" not in before
        usual = usual and (length != 40 or not path.endswith("/"))
    elif _in_a_file_name(text, start, end, path):
        return True
    if sort != "uuid" and _in_encoded_lines(text, start, end):
        return True
    before = (
        pattern(r"(?<=[a-z])(?=[A-Z])")
        .sub("_", text[max(0, start - 120) : start] or f"{scan.label}: ")
        .lower()
    )
    secret, other, labelled = _labelled(before, sort)
    if labelled:
        return True
    if scan.expects(start) == SECRETS or (
        secret >= max(other, 0) and _announced(before, secret, sort, usual)
    ):
        return False
    if sort != "hex":
        return usual or before.endswith(_BEFORE_DATA) or (sort == "token" and _encoded_prose(word))
    if usual or scan.expects(start) == HASHES:
        variable = pattern(r"\b([A-Z][A-Z0-9_]+)=[\"']?$").search(text, max(0, start - 60), start)
        return not variable or pattern(_COMMIT_VARIABLES).search(variable[1]) is not None
    return _checksum(scan, start, end)
