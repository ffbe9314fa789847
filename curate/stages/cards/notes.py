"""The user's notes, rewritten as Markdown that keeps their words and cannot reach the rest of the card."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import pairwise
from urllib.parse import quote, urlsplit

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, reference
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from curate.stages.cards.markdown import anchor, escape, image, link
from curate.stages.cards.page import plain_text

_FIRST_LEVEL = 3  # Under the heading of their chapter.
_LABEL = re.compile(r"\[[^\]]+\]")
# A drive, a network share, a relative path, or a backslash before a letter, where it can be no escape.
_PATH = re.compile(r"\b[A-Za-z]:\\|^\W?\\\\\w|^\.\.?\\|\\[^\W_]")
_INSIDE_A_WORD = {"_": re.compile(r"[>}\]]$"), "*": re.compile(r"[A-Za-z0-9/]$")}


def rewrite_notes(text: str, taken: Collection[str], locate: Callable[[str], str | None]) -> str:
    """HTML becomes text, and an open code block is closed.

    No heading keeps one of the anchors in `taken`. `locate` gives a picture's path on the card, if any.
    """
    from mdformat.plugins import PARSER_EXTENSIONS
    from mdformat.renderer import MDRenderer

    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    parser.block.ruler.at("reference", _used_reference)
    parser.inline.ruler.before("escape", "windows_path", _windows_path)
    tokens = parser.parse(f"{text}\n")
    _fit_headings(tokens, taken)
    for token in tokens:
        if token.children:
            _keep_marks(token.children)
            token.children = list(_with_pictures(token.children, locate))
    options = {"parser_extension": [PARSER_EXTENSIONS["tables"]], "mdformat": {"number": True}}
    return MDRenderer().render(tokens, options, {}).strip()


def _fit_headings(tokens: Sequence[Token], taken: Collection[str]) -> None:
    headings = [pair for pair in pairwise(tokens) if pair[0].type == "heading_open"]
    highest = min((int(opening.tag[1]) for opening, _ in headings), default=_FIRST_LEVEL)
    for opening, inline in headings:
        opening.markup = "#" * min(6, int(opening.tag[1]) + _FIRST_LEVEL - highest)
        if anchor(plain_text(inline)) in taken:
            inline.children = [*(inline.children or ()), Token("text", "", 0, content=" (notes)")]


def _used_reference(state: StateBlock, line: int, last: int, silent: bool) -> bool:
    """Markdown would hide `[TODO]: re-export` as the definition of a link, though nothing links to it."""
    label = _LABEL.match(state.src, state.bMarks[line] + state.tShift[line])
    is_used = label and re.search(rf"{re.escape(label[0])}(?!:)", state.src, re.IGNORECASE)
    return bool(is_used) and reference(state, line, last, silent)


def _windows_path(state: StateInline, silent: bool) -> bool:
    """In a path a backslash escapes nothing."""
    if state.src[state.pos] != "\\":
        return False
    start, rest = re.split(r"\s", state.src[: state.pos])[-1], state.src[state.pos : state.posMax].split()[0]
    if not _PATH.search(start + rest):
        return False
    rest = rest.rstrip("*")  # Stars at its end close an emphasis.
    state.pending += "" if silent else rest
    state.pos += len(rest)
    return True


def _keep_marks(children: Sequence[Token]) -> None:
    """Markdown would read emphasis into `<patient>_<study>_<view>` and `512*512 to 256*256`."""
    literal: list[bool] = []
    for before, token in pairwise([Token("text", "", 0), *children]):
        if token.type not in ("em_open", "em_close", "strong_open", "strong_close"):
            continue
        if opens := token.nesting == 1:
            literal.append(bool(_INSIDE_A_WORD[token.markup[0]].search(before.content)))
        if literal[-1] if opens else literal.pop():
            token.type, token.nesting, token.content = "html_inline", 0, re.sub(".", r"\\\g<0>", token.markup)


def _with_pictures(children: Sequence[Token], locate: Callable[[str], str | None]) -> Iterator[Token]:
    for token in children:
        if token.type != "image":
            yield token
            continue
        source, alt = str(token.attrs["src"]), plain_text(token)
        if path := locate(source):
            written = image(quote(path), alt)
        elif urlsplit(source).scheme in ("http", "https"):
            written = link(alt or source, source)
        else:
            written = escape(f"(Picture not shown{': ' * bool(alt)}{alt})")
        yield Token("html_inline", "", 0, content=str(written))
