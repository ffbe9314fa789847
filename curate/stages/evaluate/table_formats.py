"""A table for a paper, and its forms in Markdown and LaTeX."""

import re
import unicodedata
from dataclasses import dataclass, replace

# LaTeX does not break a table across pages.
_ROWS_ON_A_PAGE = 36
_LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", '"': "''"},
    # After the `\\` that ends a row, either would be read as its argument.
    **{"[": "{[}", "*": "{*}"},
    **{"–": "--", "—": "---", "‘": "`", "’": "'", "“": "``", "”": "''", "…": r"\ldots{}"},
    **{"ß": r"{\ss}", "ø": r"{\o}", "Ø": r"{\O}", "æ": r"{\ae}", "Æ": r"{\AE}", "œ": r"{\oe}"},
    **{"Œ": r"{\OE}", "ł": r"{\l}", "Ł": r"{\L}", "ı": r"{\i}"},
    **{sign: f"${sign}$" for sign in "<>|"},
    **{"−": "$-$", "†": r"$^\dagger$", "°": r"$^\circ$", "²": "$^2$", "³": "$^3$", "µ": r"$\mu$"},
    **{"≥": r"$\geq$", "≤": r"$\leq$", "≠": r"$\neq$", "≈": r"$\approx$", "±": r"$\pm$"},
    **{"×": r"$\times$", "÷": r"$\div$", "·": r"$\cdot$", "→": r"$\to$", "Δ": r"$\Delta$"},
    **{letter: f"$\\{unicodedata.name(letter).split()[-1].lower()}$" for letter in "αβγδεθκμπρστφχω"},
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)


@dataclass(frozen=True)
class Table:
    caption: str
    header: list[str]
    rows: list[list[str]]
    text_columns: int


def as_markdown(table: Table) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\`*_\[\]|<>&~$]", r"\\\g<0>", " ".join(text.split()))

    rule = [":--"] * table.text_columns + ["--:"] * (len(table.header) - table.text_columns)
    rows = [[*map(escaped, table.header)], rule, *([*map(escaped, row)] for row in table.rows)]
    return f"{escaped(table.caption)}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows)


def as_latex(table: Table) -> str:
    """In ASCII, so that every engine takes it. It needs the packages booktabs and graphicx."""
    if len(table.rows) > _ROWS_ON_A_PAGE:
        rest = replace(table, caption="The table before, continued.", rows=table.rows[_ROWS_ON_A_PAGE:])
        return as_latex(replace(table, rows=table.rows[:_ROWS_ON_A_PAGE])) + "\n" + as_latex(rest)

    def escaped(text: str) -> str:
        return "".join(map(_in_latex, unicodedata.normalize("NFC", " ".join(text.split()))))

    header, *rows = (" & ".join(map(escaped, row)) + r" \\" for row in [table.header, *table.rows])
    columns = "l" * table.text_columns + "r" * (len(table.header) - table.text_columns)
    lines = [
        r"\begin{table} % Needs the packages booktabs and graphicx.",
        rf"\caption{{{escaped(table.caption)}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{columns}}}",
        *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _in_latex(character: str) -> str:
    if character in _LATEX or " " <= character <= "~":
        return _LATEX.get(character, character)
    letter, *accents = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and accents and set(accents) <= set(_ACCENTS):
        for accent in accents:
            letter = f"\\{_ACCENTS[accent]}{{{letter}}}"
        return letter
    # XeLaTeX and LuaLaTeX can set any character. pdfLaTeX would stop, so it shows the code.
    return rf'{{\ifdefined\Umathcode\char"{ord(character):04X}\else(U+{ord(character):04X})\fi}}'
