"""Markdown as a tree that the page builds with DOM calls, so that no text is ever read as HTML."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

DEEPEST = 50  # the parser limits the nesting of all but emphasis
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"]).disable("reference")


def safe_link(url: str) -> str:
    """A web address with no user name to disguise its host; else nothing."""
    return url if re.fullmatch(r"https?://[^\s/\\?#@]+([/?#]\S*)?", url, re.IGNORECASE) else ""


def _nodes(node: SyntaxTreeNode) -> list[Any]:
    if node.type in ("softbreak", "hardbreak"):
        return [{"tag": "br"}, "\n"]
    if node.type in ("fence", "code_block", "code_inline"):
        return [{"tag": "code" if node.type == "code_inline" else "pre", "children": [node.content]}]
    children = [each for child in node.children for each in _nodes(child)]
    if node.type == "link":
        href = safe_link(str(node.attrs["href"]))
        return [{"tag": "a", "href": href, "children": children}] if href else children
    if node.type in ("inline", "image") or node.hidden:
        return children
    if not node.tag:
        return [node.content]
    made = {"tag": "h3" if node.type == "heading" else node.tag, "children": children}
    return [made | {"start": node.attrs.get("start")}, "\n"] if node.block else [made]


def _depth(tokens: Sequence[Token]) -> int:
    deepest = max(accumulate(token.nesting for token in tokens), default=0)
    return deepest + max((_depth(token.children) for token in tokens if token.children), default=0)


@lru_cache(maxsize=200)
def tree(markdown: str) -> list[Any]:
    """Each node is a string, or has a `tag` and perhaps `children`, `href` or `start`."""
    tokens = _PARSER.parse(markdown)
    if _depth(tokens) > DEEPEST:
        return [{"tag": "pre", "children": [markdown]}]
    return [each for node in SyntaxTreeNode(tokens).children for each in _nodes(node)]
