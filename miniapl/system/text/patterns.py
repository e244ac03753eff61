"""Running PCRE patterns on the `regex` package.

It has PCRE's grammar, but spells some escapes differently, and lacks three of Dyalog's settings:
ASCII classes beside Unicode case, lazy repeats by default, and PCRE's rules for line ends.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from miniapl.errors import domain_error, limit_error, nonce_error
from miniapl.system.strings import excerpt

SECONDS = 3.0  # of processor time to find one match, before a pattern is given up
_SECONDS_A_CHARACTER = 1e-5  # more, since a long text takes long to search
_MOST_PARTS = 10**6  # which take half a second to compile
_NAMES_CR_OR_LF = r"[\r\n]|(?<!\\)(?:\\\\)*\\(?:[rn]|c[JM]|01[25]|x0[AaDd]|x\{0*[AaDd]\})"


class Flags(NamedTuple):
    ignore_case: bool = False
    multiline: bool = False
    dot_all: bool = False
    lazy: bool = False
    unicode: bool = False  # whether \w, \d and the like reach past ASCII


def check_encodable(characters: str) -> None:
    if not characters.isascii() and re.search("[\ud800-\udfff]", characters):
        raise domain_error("patterns and the text to search cannot hold surrogate code points")


class Pattern:
    def __init__(self, source: str, flags: Flags) -> None:
        import regex  # type: ignore[import-untyped]

        check_encodable(source)
        _check_size(source)
        self.source = source
        self.skips_crlf = not re.search(_NAMES_CR_OR_LF, source)
        # w makes every line break end a line, V1 lets sets nest, and -f folds case one to one.
        letters = "".join([letter for letter, on in zip("ims", flags) if on])
        try:
            self.compiled = regex.compile(f"(?V1w{letters}-f){_respelled(source, flags)}")
        except (regex.error, ValueError, OverflowError) as error:
            reason = getattr(error, "msg", error)
            raise domain_error(f"the pattern {excerpt(source)} is not valid: {reason}") from None
        numbered = {number: name for name, number in self.compiled.groupindex.items()}
        self.names = [numbered.get(group, "") for group in range(self.compiled.groups + 1)]
        # Python's own engine finds one of many words several times as fast, and cannot run away.
        is_words = not flags.ignore_case and re.fullmatch(r"\w++(?:\|\w++)+", source)
        self.words = re.compile(source) if is_words else None

    def matches(self, block: str, start: int = 0) -> Iterator[re.Match[str]]:
        """The matches from `start` on, which do not overlap."""
        if self.words is not None:
            yield from self.words.finditer(block, start)
            return
        seconds = SECONDS + _SECONDS_A_CHARACTER * len(block)
        skips, last = self.skips_crlf and "\r\n" in block, None
        while True:
            before = last
            try:
                for match in self.compiled.finditer(block, start, timeout=seconds):
                    span = match.span()
                    if skips and span[0] > start and block.startswith("\r\n", span[0] - 1):
                        start = span[0] + 1  # PCRE steps over CR LF as one
                        break
                    if span != last:
                        last, start = span, span[1]
                        yield match
                else:
                    return
            except TimeoutError:  # the clock covers all the matches, and the work between them
                if last == before:
                    raise limit_error(
                        f"the pattern {excerpt(self.source)} found no match in {seconds:.0f}"
                        " seconds; do two of its repeats match the same text?"
                    ) from None


compile_pattern = functools.lru_cache(256)(Pattern)

_QUOTED = r"\\Q.*?(?:\\E|\Z)"
_ESCAPE = rf"{_QUOTED}|\\[xopP]\{{[^}}]*\}}|\\x[0-9A-Fa-f]{{0,2}}|\\c.|\\."
_POSIX = r"\[:\^?[a-z]+:\]"
_REPEAT = r"(?:[*+?]|\{(?:[0-9]+,?[0-9]*|,[0-9]+)\})[?+]?"
_NOT_BUILT = (
    r"\(\*(?!(?:F|FAIL|PRUNE|SKIP)\))[A-Z:][^)]*\)|\(\?[a-zA-Z-]*[JUX][a-zA-Z-]*[:)]|\(\?C|\\C"
    r"|\\g\{?-|\[\[:[<>]:\]\]"
)
_PIECE = rf"""(?sx) (?P<unbuilt> {_NOT_BUILT} )
    | (?P<kept> \(\?\#[^)]*\) | \([?*] )
    | \\k[<{{'](?P<name> \w+ )[>}}'] | \\g(?P<group> \{{\w+\}} | [0-9]+ )
    | \\g[<'](?P<call> [-+]?\w+ )[>']
    | (?P<escape> {_ESCAPE} )
    | (?P<opening> \[\^?+ ) (?P<members> \]?+ (?: {_POSIX} | {_ESCAPE} | [^]\\] )*+ ) \]
    | (?P<repeat> {_REPEAT} ) | [{{^$]"""
_BREAKS = r"\n-\r\x85\u2028\u2029"
_BLANKS = r"\t\x20\xa0\u1680\u180e\u2000-\u200a\u202f\u205f\u3000"
_SETS = {"h": _BLANKS, "v": _BREAKS}
_ASCII_SETS = _SETS | {"d": "0-9", "w": "0-9A-Z_a-z", "s": r"\t-\r\x20"}
_SPELLINGS = {
    "{": r"\{",  # or it could ask for a fuzzy match
    "$": r"(?:$|(?<=\r)(?-w:$))",  # in PCRE, a line may also end between CR and LF
    r"\Z": r"(?-m:$|(?<=\r)(?-w:$))",
    r"\z": r"\Z",
    r"\N": f"[^{_BREAKS}]",
    r"\R": rf"(?>\r\n|[{_BREAKS}])",
}
_LINE_START = r"(?:\A|^(?!\Z)|(?<=\r)(?=\n(?-w:^)))"  # and no line starts at the very end


def _check_size(source: str) -> None:
    """`regex` writes each counted repeat out in full, and cannot be interrupted while it does."""
    sizes, last = [0], 0  # of each group that is open, and of what a repeat would apply to
    token = rf"(?s){_ESCAPE}|\[\^?\]?(?:{_POSIX}|\\.|[^]\\])*+\]|\{{([0-9]{{1,18}}),?[0-9]*\}}|."
    for found in re.finditer(token, source if "{" in source else ""):
        if found[0] == "(":
            sizes.append(0)
        elif found[1]:
            sizes[-1] += last * max(int(found[1]) - 1, 0)
        elif not found[0].isspace():
            last = sizes.pop() if found[0] == ")" and sizes[1:] else 1
            sizes[-1] += last
        if sizes[-1] > _MOST_PARTS:
            raise limit_error(f"the pattern {excerpt(source)} repeats over {_MOST_PARTS:,} parts")


def _respelled(source: str, flags: Flags) -> str:
    settings = re.match(r"(?:\(\*(?:UCP|UTF8?|ANY)\)|\(\?U\))*", source)
    assert settings is not None
    unicode, lazy = flags.unicode or "UCP" in settings[0], flags.lazy or "?U" in settings[0]
    body = source[settings.end() :]
    comments = r" | \#[^\n\r]*" if re.match(r"\(\?[ims]*x[ims]*\)", body) else ""
    lines = flags.multiline or re.search(r"\(\?[isx]*m", body)
    spellings = _SPELLINGS | {"^": _LINE_START if lines else "^"}

    def piece(found: re.Match[str]) -> str:
        if found["unbuilt"]:
            raise nonce_error(f"{found[0]} in the pattern {excerpt(source)} is not built")
        if name := found["name"] or found["group"]:
            return rf"\g<{name.strip('{}')}>"
        if call := found["call"]:
            return f"(?&{call})" if call.isidentifier() else f"(?{call})"
        if found["opening"]:
            members = re.findall(rf"(?s){_POSIX}|{_ESCAPE}|.", found["members"])
            return found["opening"] + _set(members, unicode) + "]"
        if found["repeat"]:
            return _swapped(found[0]) if lazy else found[0]
        if found[0] in (r"\b", r"\B"):
            return f"(?{'' if unicode else 'a'}-w:{found[0]})"
        if found["escape"] and found[0] not in spellings:
            return _escape(found[0], unicode)
        return "" if found[0].startswith(("#", "(?#")) else spellings.get(found[0], found[0])

    return re.sub(_PIECE + comments, piece, re.sub(r"(?<!\\)\(\?'(\w+)'", r"(?<\1>", body))


def _swapped(repeat: str) -> str:
    """A greedy repeat made lazy, or a lazy one greedy."""
    if len(repeat) > 1 and repeat[-1] in "?+":
        return repeat.removesuffix("?")
    return repeat + "?"


def _set(members: list[str], unicode: bool) -> str:
    """What goes between the brackets. Doubled signs, such as && and --, must not be operators."""
    spelled = []
    for place, each in enumerate(members):
        if each.startswith("[:"):
            limit = "" if unicode else r"&&\p{ASCII}"
            spelled.append(f"[{'^' * ('^' in each)}{each.replace('^', '')}{limit}]")
        elif each == "-" and 0 < place < len(members) - 1 and "-" not in spelled[-2:]:
            spelled.append("-")
        else:
            spelled.append(_escape(each, unicode) if len(each) > 1 else re.escape(each))
    return "".join(spelled)


def _escape(escape: str, unicode: bool) -> str:
    letter, rest = escape[1], escape[2:]
    if members := (_SETS if unicode else _ASCII_SETS).get(letter.lower()):
        return f"[{'^' * letter.isupper()}{members}]"
    if letter in "QE":
        return re.escape(rest.removesuffix(r"\E"))
    if letter in "xo":
        return rf"\U{int(rest.strip('{}') or '0', 16 if letter == 'x' else 8):08x}"
    if letter == "c" and rest:
        return rf"\U{ord(rest.upper()[0]) ^ 64:08x}"
    return r"\x1b" if letter == "e" else escape
