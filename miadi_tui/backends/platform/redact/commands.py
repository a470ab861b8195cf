"""Passwords that only the command around them gives away: `curl -u`, `mysql -p`, `IDENTIFIED BY`."""

from miadi_tui.backends.platform.redact import extents, values, web
from miadi_tui.backends.platform.redact.scan import Scan, pattern

_REACH = 2000
_SPACE = r"(?:[\"']?,\s*|\s+)"  # between words of a shell line, or of a list in a program
_FLAGS = {
    "curl": rf"(?:-[a-zA-Z]{{0,5}}[uU]|--user|--proxy-user)(?:{_SPACE}|=|(?=\w+:))|(-b|--cookie){_SPACE}",
    "mysql": r"-p(?=\S)",
    "mariadb": r"-p(?=\S)",
    "mongo": rf"-p{_SPACE}",
    "sshpass": rf"-p{_SPACE}?",
    "redis-cli": rf"-a{_SPACE}",
    "valkey-cli": rf"-a{_SPACE}",
    "login": rf"-p{_SPACE}",
}
_ARGUMENT = r"[^,()\n]{1,120},\s*"
_USER_AND_PASSWORD = rf"{_ARGUMENT}[\"']([^\"'\n]{{1,200}})[\"']\s*\)"
_PGPASS = r":(?:\d{4,5}|\*):[\w*-]+:[\w.@*-]+:([^\s\"']+)"
# A password known by its place among other fields, by the start of the rule's cue.
_POSITIONS = {
    "auth": rf"auth ?=? ?\(\s*{_USER_AND_PASSWORD}",
    "logi": rf"login\(\s*{_USER_AND_PASSWORD}",
    "cred": rf"credentials?\(\s*{_USER_AND_PASSWORD}",
    "conn": rf"connection\(\s*{_ARGUMENT}{_USER_AND_PASSWORD}",
    "pass": r"htpasswd -\w*b\w* (?:\S+ ){1,2}(\S+)"
    r"|echo [\"']?[\w.-]+:([^\n]{1,200}?)[\"']? ?\| ?(?:sudo )?chpasswd",
    "@tcp": r"(?<![\w.-])[\w.-]+:(\S{1,200})@tcp\(",
    ":543": _PGPASS,
    "pgpa": _PGPASS,
    "sqlp": r"sqlplus (?:-\w+ )*\w+/([^\s@]+)",
    "secu": r"securestring (?:-string )?[\"']([^\"'\n]+)",
}
_SHORT_FLAG = (
    r" -(?:(?:[uUa] |-(?:user|auth)[ =])[\"']?[\w.@\\-]+[:%,]|[pP] ?[\"']?|[wakN] [\"']?)([^\s\"']{1,200})"
)
_USER_FLAG = r"\s(?:-[uUD]|--user(?:name)?\b)|(?:zip|7z|rar|openssl|ssh-keygen)\s"


def positional(scan: Scan, at: int) -> int:
    cue = scan.lower[at : at + 4]
    if cue == "pass" and not scan.lower.endswith(("ht", "ch"), 0, at):
        return at
    if cue in ("auth", "logi", "cred", "conn") and "(" not in scan.text[at : at + 16]:
        return at
    start = max(0, at - 240) if cue in ("pass", "@tcp", "pgpa") else at
    for found in pattern(_POSITIONS[cue]).finditer(scan.lower, start, at + 320):
        if not values.stand_in(scan.text[slice(*found.span(found.lastindex or 0))]):
            scan.hide(*found.span(found.lastindex or 0))
    return at


def flagged(scan: Scan, at: int) -> int:
    """For any program: what looks like a password, after a flag that often takes one."""
    long = scan.text.startswith(("--user", "--auth"), at + 1)
    head = scan.text[at + (7 if long else 3) : at + 120].split(None, 1)
    if not (
        head and (long or scan.text[at + 2] in "pPuUawkN") and len(head[0]) >= 7 and values.has_digit(head[0])
    ):
        return at
    found = pattern(_SHORT_FLAG).match(scan.text, at)
    if found is None or not values.like_a_password(value := found[1]):
        return at
    with_user = scan.text[found.start(1) - 1] in ":%,"
    line = scan.line_before(at) + scan.text[found.end() : found.end() + 200].partition("\n")[0]
    if with_user and found[0][2] == "a" and "http" not in line:  # rsync -a host:folder
        return at
    if with_user or not value.isalnum() or pattern(_USER_FLAG).search(line):
        return scan.hide(*found.span(1))
    return at


def piped(scan: Scan, at: int) -> int:
    """`echo x | sudo -S`, `echo x | docker login --password-stdin`."""
    before = scan.line_before(at)
    found = pattern(r"(?:echo|printf)(?: -n| [\"']%s[\"'])? +[\"']?([^|]*?)[\"']? *\|[^|]*$").search(before)
    takes_secret = scan.text.startswith(("sudo -S", "with-token"), at) or "passw" in before.rpartition("|")[2]
    if found and takes_secret and not values.placeholder(found[1]):
        scan.hide(at - len(before) + found.start(1), at - len(before) + found.end(1))
    return at


def command(scan: Scan, at: int) -> int:
    text = scan.text
    start, end = scan.word(at)
    word = text[start:end]
    program = next((name for name in _FLAGS if word.startswith(name) or word == "n" + name), "")
    if not program or text[end : end + 1] not in " \n\"'":
        return end
    # A list of arguments is read with each on its own line; a shell line goes on after a backslash.
    extent = r"(?:.|\n)*" if text.startswith("\n", end) else r"(?:\\\r?\n|(?! [|;&]{1,2} ).)*"
    line = pattern(extent).match(text, end, end + _REACH)
    assert line
    done = end
    for flag in pattern(rf"(?<=[\s\"'])(?:{_FLAGS[program]})").finditer(text, end, line.end()):
        done = _argument(scan, flag.end(), program, cookies=flag.lastindex is not None)
        if program != "curl":
            return done  # a later `-p` is the port of the command that this one runs
    return max(done, line.end() if line.end() - end == _REACH else end)


def _argument(scan: Scan, at: int, program: str, *, cookies: bool) -> int:
    text = scan.text
    bare = pattern(r"(?:\\.|[^\s\"'`])*(?:[\"'`](?=\w)\S*)?").match(text, at)
    assert bare
    start, end = extents.quoted(text, at) or bare.span()
    if cookies:
        return web.cookies(scan, start)
    if program == "curl":
        user, colon, password = text[start:end].partition(":")
        if not colon:
            return end
        if not password and text.startswith(("'", '"'), end):  # user:'password'
            start, end = extents.quoted(text, end) or (end, end)
        elif password:
            start += len(user) + 1
        else:  # a key in place of the user
            end -= 1 if len(user) >= 16 else end - start
    value = text[start:end]
    return (
        end
        if values.placeholder(value) or pattern(r"--?[a-z-]+(?:=.*)?").fullmatch(value)
        else scan.hide(start, end)
    )


def sql(scan: Scan, at: int) -> int:
    found = pattern(r"identified (?:with \w+ )?by +").match(scan.lower, at)
    span = extents.quoted(scan.text, found.end()) if found else None
    statement = scan.text[at] == "I" or "user" in scan.line_before(at).lower()
    return (
        scan.hide(*span)
        if span and statement and not values.placeholder(scan.text[span[0] : span[1]])
        else at
    )
