"""Notes, a user's templates, and `curate card`."""

import pytest

import curate
from curate.stages.cards.document import TEMPLATE_NAMES
from tests.stages.cards.clinic import Page, build_table, header, make_table, readme


def write_template(folder, name, text):
    (folder / "templates").mkdir(exist_ok=True)
    (folder / "templates" / f"{name}.md.j2").write_text(text)


def test_notes_and_templates_survive_a_rebuild(clinic, drawn):
    (clinic / "figures" / "mine.png").write_bytes(b"my plot")
    (clinic / "notes.md").write_text("Scanner **replaced** in 2019 {{ as is }}. ![Plot](figures/mine.png)")
    write_template(clinic, "flow", "We keep {{ kept | count }}.")
    build_table(clinic, make_table(1200))
    assert "## Notes\n\nScanner **replaced** in 2019 {{ as is }}." in readme(clinic)
    assert "We keep 1,200." in readme(clinic)
    assert "From corpus to dataset" not in readme(clinic)
    assert (clinic / "figures" / "mine.png").read_bytes() == b"my plot"
    assert {"src": "data:image/png;base64,bXkgcGxvdA==", "alt": "Plot"} in Page(clinic / "card.html").all(
        "img"
    )


def test_a_figure_that_the_card_no_longer_shows_is_removed(clinic):
    write_template(clinic, "demographics", "No figure.")
    assert (clinic / "figures" / "card-demographics-age-sex.png").exists()
    curate.card(clinic)
    assert not (clinic / "figures" / "card-demographics-age-sex.png").exists()


def test_copied_templates_give_the_same_card_and_are_never_overwritten(clinic, shared_clinic, cli):
    for name in TEMPLATE_NAMES:
        assert curate.card(clinic, template=name)["template"] == str(clinic / "templates" / f"{name}.md.j2")
    assert readme(clinic) == readme(shared_clinic)
    write_template(clinic, "limits", "Our own limits.")
    assert "limits.md.j2" in cli("card", clinic, "--template", "limits").stdout
    assert "Our own limits." in readme(clinic)


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("flow", "\n{% if %}", "flow.md.j2, line 2"),
        ("flow", "{{ keptt }}", "Its values are steps, total, kept"),
        ("flows", "Text", "named after no section"),
    ],
)
def test_a_faulty_template_is_named_and_the_card_left_alone(clinic, cli, name, text, words):
    before = readme(clinic)
    write_template(clinic, name, text)
    outcome = cli("card", clinic)
    assert outcome.exit_code == 1
    assert words in " ".join(outcome.stderr.split())
    assert readme(clinic) == before


def test_a_template_cannot_write_a_file(clinic, cli, tmp_path):
    write_template(clinic, "demographics", f"{{{{ groups[0][1].tofile('{tmp_path / 'written'}') }}}}")
    outcome = cli("card", clinic)
    assert outcome.exit_code == 1 and "not safely callable" in " ".join(outcome.stderr.split())
    assert not (tmp_path / "written").exists()


def test_faulty_notes_and_templates_do_not_stop_a_build(clinic, drawn, capsys):
    write_template(clinic, "flow", "{% if %}")
    (clinic / "notes.md").write_bytes("Müller".encode("latin-1"))
    build_table(clinic, make_table(300))
    said = " ".join(capsys.readouterr().err.split())
    assert "flow.md.j2" in said
    assert "notes.md is not UTF-8" in said
    listed = [path for each in header(readme(clinic))["configs"][0]["data_files"] for path in each["path"]]
    assert sorted(clinic / path for path in listed) == sorted((clinic / "data").iterdir())


def test_an_edited_readme_is_set_aside(clinic):
    curate.card(clinic)
    assert not list(clinic.glob("README.edited-*"))
    edited = readme(clinic).replace("# Clinic", "# My clinic")
    (clinic / "README.md").write_text(edited, "utf-8")
    curate.card(clinic)
    assert [copy.read_text("utf-8") for copy in clinic.glob("README.edited-*")] == [edited]


def test_the_command_says_what_is_missing(clinic, cli, tmp_path):
    assert "Shortcuts in the files: not measured (needs images)." in cli("card", clinic).stdout
    assert {"README.md", "card.html", "croissant.json"} < set(cli("card", clinic, "--json").json()["files"])
    assert cli("card", clinic, "--template", "nonsense").exit_code == 2
    assert cli("card", tmp_path / "nowhere").exit_code == 1
    assert not (tmp_path / "nowhere").exists()
