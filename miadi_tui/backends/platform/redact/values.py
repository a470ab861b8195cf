"""Whether what follows a telling name is a secret, or code, prose, a path or a placeholder."""

from miadi_tui.backends.platform.redact import names
from miadi_tui.backends.platform.redact.scan import MARK, classes, mixed_case, pattern, random_looking, words

_EXAMPLES = words("pass password passwd")
_NO_VALUE = _EXAMPLES | words(
    "none null nil undefined true false yes no on off required optional redacted str string bytes int bool "
    "boolean any object text varchar secretstr unknown await new lambda function not"
)
_PROSE = words(
    "the a an if is are was to of for in on or and with that this it be used use must should can will when "
    "your you no not from as by at see please same"
)
_VERDICTS = words("correct incorrect invalid present absent secret secure insecure sensitive different")
# A variable or a template, alone or before more of them or the end of a statement.
_PLACEHOLDER = (
    r"(?:\$(?:[A-Z_][A-Z0-9_]*+|[a-z_][A-Za-z_]*+|\d)|\$?\{[\w.\[\]'\"!:?-]*\}|</?[A-Za-z][\w .|-]*>"
    r"|%(?:\(\w+\))?[sr]|%\w+%|[xX]{3,}+)"
    r"(?:[\s\"'\\,;.:)\]}]*$|[\s\"'\\]|[/:._-]*(?:\$[{A-Z]|\{\w+\}|%s)|(?:[/.\[]|->|::)[a-z_./\]()'\"]+[,;)]*$)"
    r"|\$?\{\{|\$\([a-z<][\w./-]*(?:$|[ )])|\$\{[\w.]+(?:$|[ :(\[])"
)
_PASSWORD_SHAPE = r"(?=(?:[^A-Za-z]*[A-Za-z]){3})[A-Za-z0-9][A-Za-z0-9!@#$%^&*+~?]{6,}"
# Names with a number in them, and short commit ids.
_TECHNICAL = (
    r"(?i:sha\d|md5|base(?:32|64)|utf|pbkdf|argon|pkcs|oauth|aes\d|rfc|int\d|x509|25519|python|win32|1password)"
    r"|^[0-9a-f]{7,12}$|^0x|^[A-Z][a-z]+\d*(?:[A-Z][a-z]{2,}\d*)+[A-Z][a-z]{3,}$"
)
_PATTERN_SIGNS = ("a-z]", "0-9]", "[a-z", "(?:", "(?=", "[^")
_REFERENCE = r"[&*!@-]?([A-Za-z_$][\w$]*(?:(?:\??\.|->|::)[A-Za-z_]\w*)*)"
# What an expression may hold before its first string, where a password could stand as well.
_TIDY = r"[&*]?(?>(?:[\w.]|->|::|\?\.)*)(?>(?:[(\[{<]++[\w.,]*+[)\]}>]*+[\w.]*+)*)(?:[\"'].*|[,;:)\]}?!]*)"


def placeholder(value: str) -> bool:
    return (
        not value.strip("*.-_=:;,?$\\/|<>(){}[]'\"` \t\n")
        or value.startswith(MARK)
        or (value[0] in "${<%xX" and pattern(_PLACEHOLDER).match(value) is not None)
    )


def stand_in(value: str) -> bool:
    """Where an example shows that a password goes."""
    return placeholder(value) or value.lower() in _EXAMPLES


def _location(value: str) -> bool:
    shape = r"(?:~|\.\.?)?/[a-z.][\w.@-]*(?:/[\w.@-]*)+$|(?:~|\.\.?)/[\w.-]+$|[a-z]+://"
    return "/" in value and pattern(shape).match(value) is not None and not random_looking(value, 30)


def has_digit(value: str) -> bool:
    return b"0" in classes(value)


def encoded(value: str) -> bool:
    """Base64 of a key's length, and no path."""
    return 24 <= len(value) <= 200 and len(value) % 4 == 0 and mixed_case(value) and random_looking(value)


def like_a_password(word: str) -> bool:
    """Letters with digits, as neither prose nor most names have."""
    core = word.rstrip(".,;)")
    if not has_digit(core) or pattern(_PASSWORD_SHAPE).fullmatch(core) is None or core.startswith("HEAD"):
        return False
    return not core.isalnum() or pattern(_TECHNICAL).search(core) is None


def given(value: str) -> bool:
    """Neither a placeholder, a keyword nor a place."""
    return not (placeholder(value) or value.lower() in _NO_VALUE or _location(value))


def literal(value: str, strength: int) -> bool:
    """Is this value a secret, given that it is data and not code?"""
    if not given(value):
        return False
    if strength >= names.PASS:
        return strength == names.PASSWORD or not sentence(value)
    if strength == names.SECRET:
        return len(value) >= 8 and not sentence(value) and not any(sign in value for sign in _PATTERN_SIGNS)
    if strength == names.HINT and pattern(r"[\w.-]+[:/](?=.*\d)\S{4,}").fullmatch(value):  # user:password
        return True
    if pattern(r"[\w+/=.:-]+").fullmatch(value) is None or not random_looking(value):
        return False
    return strength == names.HINT or (mixed_case(value) and has_digit(value) and len(value) >= 20)


def sentence(text: str) -> bool:
    return " " in text and not _PROSE.isdisjoint(text.lower().split())


def prose_word(word: str) -> bool:
    return word.lower() in _PROSE


def verdict(word: str) -> bool:
    """As in `the password is expired`."""
    return word.lower() in _VERDICTS or word.endswith(("ed", "ing", "ly", "ble", "al", "ary", "ory", "en"))


def code(value: str, rest_of_line: str, *, in_code: bool, password: bool) -> bool:
    """Is this unquoted value an expression? `in_code` says that the line around it reads as a program."""
    if password and not in_code and pattern(_TIDY).fullmatch(value) is None:
        return False
    found = pattern(_REFERENCE).match(value)
    if found is None:
        return value[0] in "([{" and (in_code or not has_digit(value) or value[-1] in ",([{")
    head, after = found[1], value[found.end() :]
    if any(random_looking(part) for part in head.split(".")):
        return False
    if after.startswith(("(", "[", "<", "!(", "{")):
        line = (after + rest_of_line).rstrip()
        closed = "." in head or line[-1] in ",([{" or pattern(r"[)\]>}](?!\w)").search(line) is not None
        return closed and (in_code or not has_digit(head) or "." in head or "_" in head)
    if head.startswith(("self.", "this.", "process.", "var.")):
        return True
    if after.strip(",;:)]}?!") and after[0] not in ",)":
        return False
    if head.lower() in _NO_VALUE and not after.startswith("!"):
        return True
    if has_digit(head):
        return in_code and ("." in head or "_" in head)
    if (
        (in_code and not after.startswith("!"))
        or after[:1] in (",", ")", ";")
        or rest_of_line.startswith(" }")
    ):
        return True
    compound = "." in head or (not password and ("_" in head or b"aA" in classes(head)))
    return compound and names.strength(head) >= names.HINT
