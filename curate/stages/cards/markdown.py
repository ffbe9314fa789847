"""Markdown that the Hub, GitHub and the HTML page all read alike.

Whatever a template prints is escaped unless it is `Markup`, so source text stays text. Templates have:

    {{ table(header, rows, text_columns=1) }}        folds by itself when long; ints get commas, None a dash
    {{ by_finding(header, shown, folded) }}          a table whose rarer findings are in a fold
    {% call fold("Summary") %}...{% endcall %}       a fold that starts closed
    {% call cited("Wang et al. 2017, Table 3") %}...{% endcall %}       a paper's figures, set apart
    {{ n | count }}  {{ share | percent }}  {{ x | decimal }}  {{ interval(value, low, high) }}
    {{ name | finding }}  {{ words | listed }}  {{ text | code }}  {{ link(text, url) }}
    {{ n | counted("image") }}  {{ n | agree("[is|are]") }}  {{ block(text, "python") }}
"""

import re
from collections.abc import Callable, Iterable, Sequence
from numbers import Integral
from typing import Any
from urllib.parse import quote

import pandas as pd
from jinja2 import pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from curate.wording import agree, counted, listed

LONG_TABLE = 14
BLANK = "–"
# An underscore inside a word, and a marker that is not at the start, mean nothing to Markdown.
_SPECIAL = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_MARKER = re.compile(r"^ ?(?=#|[-+=](?:[-= ]|$))|^ ?\d+(?=[.)](?: |$))")


def escape(value: Any) -> Markup:
    if isinstance(value, Markup):
        return value
    text = _SPECIAL.sub(r"\\\g<0>", re.sub(r"\s+", " ", str(value)))
    text = _BLOCK_MARKER.sub(r"\g<0>\\", text)
    return Markup(text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;"))


def count(value: Any) -> str:
    return BLANK if pd.isna(value) else f"{round(value):,}"


def percent(share: Any, digits: int = 1) -> str:
    """Never rounds to none or to all a share that is neither."""
    if pd.isna(share):
        return BLANK
    step = 10.0**-digits
    if 0 < share * 100 < step / 2:
        return f"<{step:.{digits}f}%"
    if 0 < 100 - share * 100 <= step / 2:
        return f">{100 - step:.{digits}f}%"
    return f"{share:.{digits}%}"


def decimal(value: Any, digits: int = 2) -> str:
    return BLANK if pd.isna(value) else f"{value:z.{digits}f}"


def interval(value: Any, low: Any, high: Any, digits: int = 2) -> str:
    if pd.isna(value) or pd.isna(low) or pd.isna(high):
        return decimal(value, digits)
    return f"{decimal(value, digits)} ({decimal(low, digits)} to {decimal(high, digits)})"


def out_of(part: int, whole: int) -> str:
    return f"{count(part)} of {count(whole)} ({percent(part / whole if whole else None)})"


def mid_sentence(phrase: str) -> str:
    """Lower the first letter, unless it begins an abbreviation such as AUROC."""
    return phrase if phrase[:2].isupper() else phrase[:1].lower() + phrase[1:]


def first_sentence(text: str) -> str:
    return re.split(r"(?<=\.) (?=[A-Z])", text, maxsplit=1)[0]


def code(value: Any) -> Markup:
    text = " ".join(str(value).split())
    fence = "`" * (1 + _longest_run_of_backticks(text))
    return Markup(f"{fence} {text} {fence}" if "`" in text else f"`{text}`")


def with_code(text: str) -> Markup:
    """Text of curate's own, in which backticks mark commands."""
    parts = enumerate(text.split("`"))
    return Markup("".join(code(part) if place % 2 else escape(part) for place, part in parts))


def block(text: str, language: str) -> Markup:
    fence = "`" * max(3, 1 + _longest_run_of_backticks(text))
    return Markup(f"\n{fence}{language}\n{text.strip()}\n{fence}\n")


def link(text: Any, url: str | None) -> Markup:
    if not url or not url.startswith(("https://", "http://", "#")):
        return escape(text)
    return Markup(f"[{escape(text)}]({quote(url, safe=':/?#=&%+,@;')})")


def anchor(heading: str) -> str:
    """The link to a heading, as GitHub and the Hub make it."""
    return "#" + re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def tidy(text: str) -> str:
    return re.sub(r"\n{3,}", "\n\n", text).strip()


def image(path: str, alt: str) -> Markup:
    return Markup(f"![{escape(alt)}]({path})")


def table(
    header: Sequence[Any], rows: Iterable[Sequence[Any]], text_columns: int = 1, folded: bool | None = None
) -> Markup:
    """The first `text_columns` columns are flush left and the rest, which hold figures, flush right."""
    rule = [Markup(":--" if position < text_columns else "--:") for position in range(len(header))]
    lines = ["| " + " | ".join(map(_cell, row)) + " |" for row in (header, rule, *rows)]
    text, length = "\n".join(lines), len(lines) - 2
    if length > LONG_TABLE if folded is None else folded:
        return fold(f"Show the table ({length} rows)", lambda: text)
    return Markup(f"\n{text}\n")


def by_finding(
    header: Sequence[Any], shown: Sequence[Any], folded: Sequence[Any], text_columns: int = 1
) -> Markup:
    """A table of the leading findings, and one of the rest in a fold. A row starts with its finding."""
    first = table(header, shown, text_columns, folded=False) if shown else Markup()
    if not folded:
        return first
    summary = counted(len({row[0] for row in folded}), "more finding")
    return first + Markup("\n") + fold(summary, lambda: table(header, folded, text_columns, folded=False))


def fold(summary: str, caller: Callable[[], str]) -> Markup:
    title = Markup.escape(" ".join(summary.split()))
    return Markup(f"\n<details>\n<summary>{title}</summary>\n\n{caller().strip()}\n\n</details>\n\n")


def cited(source: str, caller: Callable[[], str]) -> Markup:
    lines = [f"**Published figures, not measured here.** Source: {escape(source)}", ""]
    lines += str(caller()).strip().splitlines()
    return Markup("\n" + "\n".join(f"> {line}".rstrip() for line in lines) + "\n\n")


def _longest_run_of_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def _cell(value: Any) -> str:
    if isinstance(value, Markup):
        return re.sub(r"(?<!\\)\|", r"\\|", str(value))
    if pd.isna(value):
        return BLANK
    return count(value) if isinstance(value, Integral) else str(escape(value))


@pass_context
def _title(context: Context, name: str) -> str:
    return context["schema"].title(name)


FILTERS: dict[str, Callable[..., object]] = {
    function.__name__: function
    for function in (count, counted, agree, percent, decimal, listed, code, with_code)
} | {"finding": _title}
GLOBALS = {
    function.__name__: function for function in (table, by_finding, fold, cited, interval, link, block)
}
