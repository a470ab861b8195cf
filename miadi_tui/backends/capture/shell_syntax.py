"""Reads a shell script into its simple commands, in one pass. It runs and expands nothing."""

import re

_PLAIN = re.compile(r"[^ \t\r\n;&|()<>'\"\\$`]+")
_IN_QUOTES = re.compile(r"[^\"\\$`]+")
_REDIRECTIONS = ("<<<", "<<-", "&>>", "<<", ">>", "<&", ">&", "<>", ">|", "&>", "<", ">")
_NO_ARITHMETIC = ("$(", "`", "git ", "tmux", "kill ")
_MOST_SUBSHELLS = 32
UNKNOWN = "\0"  # in a word, stands for what a substitution would give


class Command:
    def __init__(self, piped_from: "Command | None" = None) -> None:
        self.words: list[str] = []
        self.input = ""  # its here-document or here-string
        self.piped_from = piped_from
        self.substituted: dict[int, Command] = {}  # by a word's position, the last command run for it
        self.subshells: tuple[object, ...] = ()  # those that it is in, outermost first


class _ScriptReader:
    def __init__(self, script: str, found: list[Command], subshells: tuple[object, ...] = ()) -> None:
        self._text, self._at, self._found, self._subshells = script, 0, found, subshells
        self._documents: list[tuple[Command, str, bool, bool]] = []

    def _take(self, *signs: str) -> str:
        for sign in signs:
            if self._text.startswith(sign, self._at):
                self._at += len(sign)
                return sign
        return ""

    def _until(self, end: str) -> str:
        """Up to `end`, which is consumed, or to the end of the script."""
        start, stop = self._at, self._text.find(end, self._at)
        stop = len(self._text) if stop < 0 else stop
        self._at = stop + len(end)
        return self._text[start:stop]

    def _until_unescaped(self, end: str) -> str:
        parts = [self._until(end)]
        while (len(parts[-1]) - len(parts[-1].rstrip("\\"))) % 2 and self._at <= len(self._text):
            parts.append(self._until(end))
        return end.join(parts)

    def commands(self, *, nested: bool = False) -> None:
        """To the end, or if `nested` to the parenthesis that closes a substitution."""
        command, depth, outside = Command(), 0, self._subshells
        self._subshells += (object(),) * nested
        while self._at < len(self._text):
            sign = self._text[self._at]
            if sign in " \t\r":
                self._at += 1
            elif sign == "\\" and self._take("\\\n", "\\\r\n"):
                pass
            elif sign == "#":
                self._until("\n")
                self._at -= 1
            elif sign in "<>" and self._take("<(", ">("):
                self.commands(nested=True)
            elif sign in "<>&" and (redirection := self._take(*_REDIRECTIONS)):
                self._redirect(command, redirection)
            elif sign == "(" and self._arithmetic("(("):
                pass
            elif sign in "\n;&|()":
                piped = self._take("||", "|&", sign) in ("|", "|&")
                if command.words:
                    self._found.append(command)
                    command = Command(command if piped else None)
                if sign == "\n":
                    self._read_documents()
                if sign == "(":
                    depth, self._subshells = depth + 1, (*self._subshells[:_MOST_SUBSHELLS], object())
                elif sign == ")" and depth:
                    depth, self._subshells = depth - 1, self._subshells[:-1]
                elif sign == ")" and nested:
                    break
            else:
                earlier, word = len(self._found), self._word()
                command.subshells = self._subshells
                if len(self._found) > earlier:
                    command.substituted[len(command.words)] = self._found[-1]
                if word.endswith("=") and self._take("("):  # the items of an array are no command
                    self._array()
                if not (word.isdigit() and self._text.startswith(("<", ">"), self._at)):
                    command.words.append(word)
        if command.words:
            self._found.append(command)
        self._subshells = outside

    def _array(self) -> None:
        while self._at < len(self._text) and not self._take(")"):
            start = self._at
            self._word()
            self._at = max(self._at, start + 1)

    def _arithmetic(self, opening: str) -> bool:
        """Skipped, since `<<` there is a shift."""
        if not self._text.startswith(opening, self._at):
            return False
        end = self._text.find("))", self._at, self._at + 200)
        if end < 0 or any(sign in self._text[self._at + len(opening) : end] for sign in _NO_ARITHMETIC):
            return False
        self._at = end + 2
        return True

    def _redirect(self, command: Command, redirection: str) -> None:
        while self._take(" ", "\t"):
            pass
        start, target = self._at, self._word()
        if redirection == "<<<":
            command.input = target
        elif redirection in ("<<", "<<-"):
            expands = self._text[start : self._at] == target
            self._documents.append((command, target, redirection == "<<-", expands))

    def _read_documents(self) -> None:
        for command, delimiter, indented, expands in self._documents:
            lines = []
            while self._at < len(self._text):
                line = self._until("\n")
                bare = (line.lstrip("\t") if indented else line).removesuffix("\r")
                if bare == delimiter:
                    break
                if bare.startswith(delimiter + ")"):  # bash lets a substitution close on that line
                    self._at -= len(line.partition(delimiter)[2]) + 1
                    break
                lines.append(line)
            command.input = "\n".join(lines)
            if expands:
                _ScriptReader(command.input, self._found, self._subshells).quoted(closing="")
        self._documents.clear()

    def _word(self) -> str:
        parts = []
        while self._at < len(self._text):
            if plain := _PLAIN.match(self._text, self._at):
                parts.append(plain[0])
                self._at = plain.end()
            elif self._take("'"):
                parts.append(self._until("'"))
            elif self._take("$'"):
                parts.append(self._until_unescaped("'").replace("\\n", "\n").replace("\\'", "'"))
            elif self._take('"', '$"'):
                parts.append(self.quoted())
            elif self._take("\\"):
                parts.append(self._text[self._at : self._at + 1].strip("\n"))
                self._at += 1
            elif self._text[self._at] in "$`":
                parts.append(self._substitution())
            else:
                break
        return "".join(parts)

    def quoted(self, closing: str = '"') -> str:
        parts = []
        while self._at < len(self._text) and not (closing and self._take(closing)):
            if plain := _IN_QUOTES.match(self._text, self._at):
                parts.append(plain[0])
                self._at = plain.end()
            elif self._take("\\"):
                parts.append((self._take('"', "\\", "$", "`", "\n") or "\\").strip("\n"))
            else:
                parts.append(self._take('"') or self._substitution())
        return "".join(parts)

    def _substitution(self) -> str:
        if self._take("`"):
            script = self._until_unescaped("`").replace("\\`", "`")
            _ScriptReader(script, self._found, (*self._subshells, object())).commands()
        elif self._arithmetic("$(("):
            pass
        elif self._take("$("):
            self.commands(nested=True)
        else:
            return self._take("$")
        return UNKNOWN


def parse(script: str) -> list[Command]:
    """Every simple command, those inside substitutions included, with quotes removed from its words."""
    found: list[Command] = []
    _ScriptReader(script, found).commands()
    return found
