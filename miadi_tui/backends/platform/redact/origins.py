"""What a command, or a file's name, says about the text that came from it."""

from functools import lru_cache

from miadi_tui.backends.platform.redact.scan import ANYTHING, HASHES, SECRETS, pattern, words

_CUES = words(
    "pass pw secret token key cred auth rand decrypt base64 gpg sops vault netrc env uuidgen -raw "
    "openssl shadow _pat dsn code psk cookie secure"
) | {"op ", "age ", "bw ", "diceware"}
_NAMES_A_SECRET = (
    r"(?<![a-z])(?:(?:require|db|key|store)?pass|(?<=_)(?:pwd?|pat)|creds|psk|auth(?=[ -])|cookie"
    r"|(?:recovery|backup).codes?)(?![a-z])"
    r"|passw(?:or)?d(?<!/etc/passwd)|passphrase|securestring|secret|(?<!_)credential|token(?!iz|s\b)"
    r"|(?:[_.-]|api|auth)keys?(?![a-z])|keys? (?:list|create|add|new|show|get|gen)|keygen|authinfo|/auth\.\w"
)
_MAKES_A_SECRET = (
    r"openssl (?:rand|enc|passwd)|pwgen|mkpasswd|/dev/u?random|urandom\(|random_?bytes|securerandom"
    r"|gen(?:key|psk)|base64 (?:-d|--decode)|decrypt"
    r"|\b(?:gpg2?|sops|age) .*-d\b|\bop (?:read|item get)|\bbw (?:get|unlock)"
    r"|vault (?:kv get|read|view|operator)|keyring get|gopass|keepassxc|lpass|diceware|xkcdpass|\brbw "
)
_SECRET_FILE = (
    r"(?:pgpass|netrc|npmrc|pypirc|htpasswd|/etc/shadow|\.env(?:\.(?!example|sample|template)\w+)?)(?![\w.])"
)
_SOURCE_FILE = (
    r"(?<![\w./-])[\w./-]*\.(?:py|[cm]?[jt]sx?|go|rs|rb|java|kt|c|h|cpp|cs|php|md|rst|html|css|lock)\b"
)
# A secret that a command is given is not one that it prints.
_GIVEN = (
    r"\$\{?\w+|^\s*(?:export )?(?:\w+=\S* *)+|(?:-h|--header) (?:'[^']*'|\"[^\"]*\")"
    r"|--(?:password|token|api-key|secret|env-file)[= ]\S+|^\s*(?:source|\.) \S+|-i \S+"
)
# These list, search or build. A secret's name among their words says nothing about what they print.
_QUIET = words(
    "git ls find fd tree grep rg ag wc cd mkdir rm mv cp touch chmod stat which test pytest make cargo go "
    "ruff mypy diff man claude tox md5sum sha1sum sha256sum sha512sum shasum"
)
_HASHING = (
    "sum ",
    "md5",
    "sha1",
    "sha256",
    "sha512",
    "hash",
    "dgst",
    " git ",
    "docker ",
    "podman ",
    ".lock ",
)
_LONGEST = 2000


def _tells(step: str) -> bool:
    program = step.split(None, 1)[0].rpartition("/")[2] if step.strip() else ""
    quiet = program in _QUIET or pattern(r" (?:test|lint|build|install)(?: |$)").search(step)
    if quiet and not pattern(r"git (?:credential|config)|grep -\w*o").search(step):
        return False
    step = pattern(_SOURCE_FILE if program in ("echo", "printf") else f"{_SOURCE_FILE}|{_GIVEN}").sub(
        "", step
    )
    return pattern(f"{_NAMES_A_SECRET}|{_MAKES_A_SECRET}|{_SECRET_FILE}").search(step) is not None


@lru_cache(256)
def expected(origin: str) -> int:
    lower = origin[:_LONGEST].lower()
    if any(cue in lower for cue in _CUES):
        script = lower.partition("<<")[0]
        cut = "| cut" in script or "| awk" in script  # what is left has lost its label
        steps = pattern(r"&&|\|\||[;|\n]").split(script.replace("grep", "") if cut else script)
        if any(map(_tells, steps)):
            return SECRETS
    return HASHES if any(cue in f" {lower} " for cue in _HASHING) else ANYTHING
