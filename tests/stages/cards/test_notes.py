"""Notes keep their words and their pictures, and leave the rest of the card alone."""

import re
from urllib.parse import unquote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import curate
from curate.stages.cards import render_card
from curate.stages.cards.notes import rewrite_notes
from curate.stages.cards.page import render_page
from curate.store import CuratedDataset
from tests.stages.cards.clinic import Page, readme

AS_TYPED = [
    "We removed the <title> field",
    "An open <!-- comment",
    "<!-- at the start",
    "Files are <patient_id>_<study>.png",
    "Or <patient>_<study>_<view>.png",
    "<style>body { display: none }</style>",
    '<meta http-equiv="refresh" content="0">',
    "<details>",
    "From 512*512 to 256*256, and 2**8 to 2**16",
    "[TODO]: re-export",
    r"In C:\data\_raw\.cache\ and \\server\share\#1",
    "age < 40 & weight > 90",
]
PIECES = [
    "<",
    ">",
    "!--",
    "```",
    "~~~",
    "\\",
    "\n",
    "\n\n",
    "    ",
    "> ",
    "- ",
    "# ",
    "pre",
    "|",
    "_",
    "![",
    "]",
    "(a)",
]


def page_of(notes):
    text = f"{rewrite_notes(notes, ['#bias'], lambda _: None)}\n\n## Bias\n\nThe rest.\n"
    return render_page("Card", text, {}, charts=[]).decode().partition("<main>")[2]


def test_the_words_stay_as_typed_and_the_card_goes_on(clinic):
    ids = Page(clinic / "card.html").all("h2")
    notes = [*AS_TYPED, "## Bias", "Ours, in **bold** and `<code>`.", "# Use", "```python\nopen_fence = 1"]
    (clinic / "notes.md").write_text("\n\n".join(notes))
    curate.card(clinic)
    page = Page(clinic / "card.html")
    assert [words for words in (*AS_TYPED, "Ours, in bold and <code>.") if words not in page.text] == []
    assert (len(page.all("style")), len(page.all("title")), len(page.all("h1"))) == (1, 1, 1)
    assert [each for each in page.all("h2") if each != {"id": "notes"}] == ids
    assert r"We removed the \<title> field" in readme(clinic)
    assert re.findall(r"(?m)^#+ (?:Bias|Use)\b.*", readme(clinic)) == [
        *("#### Bias (notes)", "### Use (notes)", "## Bias", "## Use")
    ]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_no_notes_swallow_what_follows(notes):
    page = page_of(notes)
    assert '<h2 id="bias">Bias</h2>\n<p>The rest.</p>\n</main>' in page
    assert "<!--" not in page


def test_each_picture_shows_or_is_reported_and_none_is_deleted(clinic, capsys):
    shown = ["figures/card-scanner.png", "röntgen.png", "./figures/mine.png", "figures/two words.JPG"]
    (clinic.parent / "outside.png").write_bytes(b"private")
    refused = ["figures/absent.png", "../outside.png", "manifest.json", "https://example.org/a.png"]
    for path in (*shown, "figures/card-unused.png"):
        (clinic / path).write_bytes(path.encode())
    (clinic / "notes.md").write_text("\n\n".join(f"![Mine](<{path}>)" for path in (*shown, *refused)))

    assert curate.card(clinic)["pictures_not_shown"] == refused
    said = "".join(capsys.readouterr().err.split())
    assert [path for path in refused if path not in said] == []
    assert all((clinic / path).read_bytes() == path.encode() for path in (*shown, "figures/card-unused.png"))
    mine = [image["src"] for image in Page(clinic / "card.html").all("img") if image["alt"] == "Mine"]
    assert [source.partition(";")[0] for source in mine] == [*["data:image/png"] * 3, "data:image/jpeg"]
    pushed = render_card(CuratedDataset(clinic), with_data=True)
    linked = [unquote(path) for path in re.findall(r"!\[Mine\]\((.*)\)", pushed["README.md"].decode())]
    assert [pushed[path] for path in linked] == [path.encode() for path in shown]
    assert b"private" not in pushed.values()


@pytest.mark.parametrize(
    "notes", ["| a | b |\n| -- | -- |\n| <x> | 2 |", "1. one\n2. [two](https://example.org)"]
)
def test_markdown_still_works(notes):
    assert re.search('<td>&lt;x&gt;</td>|<li><a href="https://example.org">two</a></li>', page_of(notes))
