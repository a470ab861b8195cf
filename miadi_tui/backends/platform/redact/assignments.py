"""A value that its name gives away, in any of the ways that files, commands and people join the two."""

from miadi_tui.backends.platform.redact import extents, names, structure, values
from miadi_tui.backends.platform.redact.scan import MARK, Scan, pattern, random_looking

_LONGEST_NAME = 80
_SCHEME = r"(?i)(?:basic|bearer|token|bot|apikey|api-key|key|negotiate|ntlm|ssws|oauth) +"
_ASSIGNED = (
    r"(?:\\*[\"'`]|\*\*)?\]?\??[ \t]*(?::[ \t]*[A-Za-z\[\]&.]{1,30}(?: \| [A-Za-z]{1,20})? (?==))?"
    r"(:=|=>|={1,3}|:(?!:))(?:\*\*(?= ))?[ \t]*(?:[|>][-+]?\r?\n[ \t]+)?"
)
# Elsewhere these words are examples or code. A variable really has them.
_LAZY = r"(?:=[\"']?|: [\"']?| = [\"'])((?i:pass(?:word|wd)?))(?=[\"'\s]|$)"
_PAIRED = r"\\*[\"']?,?\s{1,40}\\*[\"']?[vV]alue\\*[\"']? ?[:=] ?|\\*\",\\*\"[vV]alue\\*\":"
_SETTER = r"(?i)(?:define|env|set\w*|put|header|get|fill|type)\( ?[\"']#?$"  # define('NAME', 'value')
_FALLBACK = r"(?:[\"'][\])])? (?:\|\||\?\?|or) (?=[\"'])"  # process.env.NAME || 'value'
_AFTER_FLAG = r"[\"'],\s*(?=[\"'][^-])|\s+(?:\\\n\s*)?(?!-)"
_SPOKEN = r"[ \t]+(?:(?:for|of|to) (?:the |my )?[\w.@-]{1,40} )?(?:(is|was|est)(?: now)?:?[ \t]+)?"

_HEADS = r"\"?(?:[,;]\S|\t| +[|?]|\||  | *\r?\n|: ?[\[{]|:\r?\n)"  # a column, a list or a block

# A weak name in a sentence: the next word is too short to be a random value, and leads to none.
_PROSE = (
    r"(?<= )(?:token|key|pass|auth|secret)s?"
    r"(?:[.,]| (?:is |was )?(?!(?:for|of|to|is|was|est|now|value) )[a-z]{1,15}[.,]? "
    r"|(?: [a-z]{1,15}[.,]?){6} )"
)
_prose, _password_word = pattern(_PROSE).match, pattern(r"pass\w").search


def field(name: str, value: object) -> object:
    """The value of a JSON key, hidden if the key says so."""
    strength = names.strength(name)
    if isinstance(value, int) and strength == names.PASSWORD and value > 999:
        return MARK
    if not isinstance(value, str):
        return value
    scheme = pattern(_SCHEME).match(value) if " " in value and strength < names.PASS else None
    kept = scheme[0] if scheme else ""
    return kept + MARK if strength and values.literal(value[len(kept) :], strength) else value


def _below(scan: Scan, start: int, end: int) -> None:
    name = scan.text[start:end]
    strength = names.strength(name.removesuffix("s").removesuffix("S"))
    if scan.text.startswith((":", '":'), end):
        if strength >= names.HINT and name not in ("pass", "pw"):
            structure.children(scan, start, end)
    elif strength and name != "pass":
        structure.column(scan, start, end, strength)


def named(scan: Scan, at: int) -> int:
    text = scan.text
    if _prose(text, at) and not _password_word(scan.lower, at - 21, at):
        return at
    start, end = scan.word(at)
    if text.startswith(('("', "('"), end) and scan.lower.startswith(("set", "with"), start):
        span = extents.quoted(text, end + 1)  # setPassword("x")
        if span and text.startswith(")", span[1] + 1) and (strength := names.strength(text[start:end])):
            return scan.hide(*span) if values.literal(text[slice(*span)], strength) else end
    if end - start <= _LONGEST_NAME and pattern(_HEADS).match(text, end):
        _below(scan, start, end)
    if end - start > _LONGEST_NAME or text[end : end + 1] in ".,()\r" or text[start - 1 : start] == "/":
        return end
    name = text[start:end]
    strength = names.strength(name)
    if name.lower() in ("key", "token") and start > 1 and text[start - 1] in " .":  # `API key`, `api.key`
        qualifier = scan.lower[max(scan.word(start - 2)[0], start - 20) : start - 1]
        strength = max(strength, names.strength(f"{qualifier}_{name}"))
    return max(end, _Name(scan, start, end, strength).hide_value()) if strength else end


class _Name:
    """A telling name on its line. Each `hide` method answers how far the text has been dealt with."""

    def __init__(self, scan: Scan, start: int, end: int, strength: int) -> None:
        self.scan, self.text, self.end, self.strength = scan, scan.text, end, strength
        self.name, self.before = scan.text[start:end], scan.line_before(start)
        number, tab, unnumbered = self.before.replace("?", "\t", 1).partition("\t")
        if tab and number.strip().isdigit():  # a listing's line number, before a tab or an arrow
            self.before = unnumbered

    def _hide_literal(self, start: int, end: int) -> int:
        secret = values.literal(self.text[start : min(end, start + extents.JUDGED)], self.strength)
        return self.scan.hide(start, end) if secret else self.end

    def _past_scheme(self, at: int) -> int:
        scheme = pattern(_SCHEME).match(self.text, at) if self.strength < names.PASS else None
        return scheme.end() if scheme else at

    def _opens_line(self) -> bool:
        return pattern(r"[\s\d+>#*\"'-]*(?:export )?(?:\w+\.)*").fullmatch(self.before) is not None

    def hide_value(self) -> int:
        text, end, before, flag = self.text, self.end, self.before, self.name.startswith("-")
        if before.endswith("${"):  # only a default is a value
            default = pattern(r":?[-=]([^}\n]{1,300})").match(text, end)
            return self._hide_literal(*default.span(1)) if default else end
        if before.endswith(('? "', "? '")):  # one arm of a conditional
            return end
        if before.endswith("$") and not pattern(r" *= *[\"']").match(text, end):
            return end
        if self.name.isupper() and self.strength >= names.PASS and (lazy := pattern(_LAZY).match(text, end)):
            return self.scan.hide(*lazy.span(1))
        if self.name.isupper() and text.startswith("=", end) and not text.startswith(("=> ", "== "), end):
            return self._hide_assigned(end + 1, "=")
        if link := pattern(_ASSIGNED).match(text, end):
            checks_password = self.strength == names.PASSWORD and extents.quoted(text, link.end())
            return (
                end
                if link[1].startswith("==") and not checks_password
                else self._hide_assigned(link.end(), link[0])
            )
        if self.name.isupper() and (link := pattern(_FALLBACK).match(text, end)):
            return self._hide_assigned(link.end(), ",")
        if "alue" in text[end : end + 50] and (link := pattern(_PAIRED).match(text, end)):
            return self._hide_assigned(link.end(), ":")
        if before.endswith("<") and (element := pattern(r">([^<\n]{1,4096})</").match(text, end)):
            return self._hide_literal(*element.span(1))
        if flag and (link := pattern(_AFTER_FLAG).match(text, end)):
            return self._hide_assigned(link.end(), " ")
        link = pattern(r"[\"'], *(?=[\"'])").match(text, end)
        if link and not flag and pattern(_SETTER).search(before[-20:]):
            return self._hide_assigned(link.end(), ",")
        link = pattern(_SPOKEN).match(text, end)
        return self._hide_spoken(link.end(), said=bool(link[1])) if link else end

    def _hide_assigned(self, at: int, link: str) -> int:
        text = self.text
        if span := extents.quoted(text, at):
            start, end = span
            # In `input("Password: ")` the quote closes a string.
            is_open = extents.open_quote(self.before) == text[start - 1] and text[start - 2] != "\\"
            if is_open and link[0] not in "\"'\\," and text[start : start + 1] in " ),;.+%]}\\":
                return at
            return self._hide_literal(min(self._past_scheme(start), end), end)
        if text.startswith(("\n", "\r"), at) and self.strength == names.PASSWORD:  # under its label
            below = pattern(r"\s{1,40}(?=\S*\d)([^\s:=(]{6,200})(?=\r?\n|$)").match(text, at)
            return self._hide_literal(*below.span(1)) if below else at
        start = self._past_scheme(at)
        end = extents.bare_end(text, start, self.before, self.strength)
        value, rest = text[start:end], text[end : end + extents.JUDGED].partition("\n")[0].rstrip()
        if not values.literal(value, self.strength) or (start == at and not self._is_data(value, rest, link)):
            return at
        if end - start >= extents.JUDGED - 10:
            end = extents.run_end(text, end)
        elif self.strength == names.PASSWORD and self._opens_line() and not extents.open_quote(self.before):
            end += 0 if link == " " else len(extents.rest_of_passphrase(rest, link))
        return self.scan.hide(start, end)

    def _in_code(self, value: str, link: str) -> bool:
        before = self.before
        if link == "=":
            options = before.endswith(",") and "=" in before.rpartition(" ")[2]  # as `mount` prints them
            return before.count("(") > before.count(")") and not (options and " (" in before)
        if "=" not in link:
            return False
        if self.strength < names.PASSWORD or before.lstrip().startswith(("self.", "this.")):
            return True
        if not before.strip():  # indented, as in a function, but also in many a settings file
            return bool(before) and not pattern(r"[A-Za-z][a-z]{6,}|\w*\d\w*").fullmatch(value)
        return before.endswith((" ", "\t")) or before[0].isspace()

    def _is_data(self, value: str, rest: str, link: str) -> bool:
        """Is an unquoted value really given here, rather than computed or described?"""
        name, variable = self.name, link == "=" and self.name.isupper()
        if name.isupper() and pattern(r"(?:\d+|0x[\dA-Fa-f]{1,8})[,;]").fullmatch(value):  # a constant
            return False
        if (number := value.rstrip(".,;)")).isdigit():
            return len(number) >= (2 if variable else 6 if self.strength == names.PASS else 4)
        if variable and not pattern(r"[A-Za-z_.]+(?:\(.*|[,)]+)|=").fullmatch(value):
            return name != "PWD" and not value.startswith(("os.", "process."))
        password = self.strength >= names.PASS
        if link == "=" and password and self.before.endswith(",") and not self._in_code(value, link):
            value = value.removesuffix(")")
        if link != " " and values.code(value, rest, in_code=self._in_code(value, link), password=password):
            return False
        word = value.rstrip(".,:;!?")
        if not word.replace("-", "").isalpha() or random_looking(word):
            return not (name in ("PASS", "Pass") and ":" in link) and "`" not in word[:8]
        return self._is_the_value(word, rest, link)

    def _is_the_value(self, word: str, rest: str, link: str) -> bool:
        """A plain word may as well be the start of a description."""
        if values.prose_word(word) or (word.lower() in self.name.lower() and link != "="):
            return False
        if link == " ":
            return not word.isupper()  # `--token TOKEN` in a usage line
        if link == "=" or (link == ":" and self.name == "pass"):
            return True
        if self.strength == names.PASSWORD:
            return not values.sentence(rest) if self._opens_line() else len(word) > 3
        return self._opens_line() and not rest and not word.istitle() and self.name != "PASS"

    def _hide_spoken(self, at: int, *, said: bool) -> int:
        """`the password is x`, `PASSWORD 'x'`, `ENV API_KEY x`: with no sign, the value must stand out."""
        text = self.text
        span = None if text[at : at + 1] == extents.open_quote(self.before) else extents.quoted(text, at)
        start, end = span or (at, extents.bare_end(text, at, self.before, self.strength))
        value = text[start:end]
        core = value.rstrip(".,;:)")
        if self.strength < names.PASSWORD:
            odd = random_looking(core) and pattern(r"[\w+/=.-]+").fullmatch(core) is not None
        elif span:
            word = self.name == "password" and len(value) >= 6 and value.replace("-", "").isalpha()
            odd = said or word or self.name.isupper() or (values.has_digit(value) and " " not in value)
        elif pattern(r"\blogin\s+\S+\s+$").search(text, max(0, at - 120), self.end - len(self.name)):
            odd = "machine" in text[max(0, at - 240) : at]  # .netrc
        elif (
            self.name not in ("password", "passwd", "passphrase") and self.name.isalpha() and not self.before
        ):
            odd = self.name.islower() and text[end : end + 1] in "\r\n"  # a directive: `requirepass x`
        elif said and core.replace("-", "").replace("_", "").isalpha():
            ends_sentence = core != value or text[end : end + 1] in "\r\n"
            odd = len(core) >= 7 and ends_sentence and not values.verdict(core)
        elif said:
            odd = len(core) >= 4 and pattern(r"[a-z_.]+(?:\(\)?|'\w+)?").fullmatch(core) is None
        else:
            marked = pattern(r"^\D.*\d|\w[!@#$%^&*]").search(core)
            odd = len(core) >= 5 and marked is not None and "(" not in core
        return self._hide_literal(start, end) if odd else at
