import shutil
import subprocess

import pytest

from curate.stages.evaluate.table_formats import Table, as_latex

AWKWARD = [
    "*starred",
    "[1] ≥ 65 ≤ 5 µm ±",
    "Zoë São Łódź",
    "Москва 北京 🙂",
    "a_b & 50% #1 {x} ~^\\",
    "α\x07",
]
TABLE = Table("Of ≥ and *.", ["*Group", "AUROC"], [[name, "0.9"] for name in AWKWARD], 1)


def test_latex_is_ascii_and_no_row_starts_with_what_a_line_break_would_swallow():
    text = as_latex(TABLE)
    assert text.isascii() and r"$\geq$ 65" in text and r"Zo\"{e} S\~{a}o" in text
    assert not any(line.startswith(("*", "[")) for line in text.splitlines())


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(tmp_path):
    start = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "paper.tex").write_text(start + as_latex(TABLE) + r"\end{document}")
    subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], cwd=tmp_path, check=True, capture_output=True)
    assert (tmp_path / "paper.pdf").exists()
