"""Sources as hospitals export them: each gives the right rows, or a message that names the cause."""

import io
import zipfile

import numpy as np
import pytest

import curate
from curate.corpora.tables import read_table
from tests.images.dicom_files import dicom
from tests.stages.build.tiny import pack, picture, png

pytestmark = pytest.mark.usefixtures("unchecked")
FINDINGS = "findings: {no_finding: No Finding, pneumonia: lung_infection}\n"


@pytest.fixture
def export(build, tmp_path):
    """Build from files by name, a table's lines, and further keys of the recipe."""
    source = tmp_path / "raw"
    source.mkdir()

    def run(files, lines, keys="default_view: PA", **options):
        for name, content in files.items():
            (source / name).write_bytes(content)
        (source / "labels.csv").write_text("\n".join(lines))
        named = [name for name in lines[0].split(",") if name.isalpha()]
        columns = ", ".join(f"{name}: {name}" for name in named)
        recipe = tmp_path / "export.yaml"
        recipe.write_text(f"table: {{file: labels.csv, columns: {{{columns}}}}}\n{FINDINGS}{keys}")
        return build(source, recipe=recipe, balance="none", **options)

    return run


def films(count, **tags):
    """Each tag is a function of the file's number."""
    files = {
        f"{number:02d}.dcm": dicom(picture(number), bits=8, **{key: of(number) for key, of in tags.items()})
        for number in range(count)
    }
    return files, ["image,labels", *(f"{name},No Finding" for name in files)]


def test_a_patient_id_in_the_files_keeps_the_patient_in_one_split(export):
    files = films(24, PatientID=lambda number: f"Secret-{number % 6}")
    dataset = export(*files, fractions="40,30,30")
    ledger = dataset.ledger()
    assert ledger.groupby("patient_id")["split"].nunique().tolist() == [1] * 6
    assert "Secret" not in ledger.to_csv()
    assert not dataset.notices
    tested = export(*files, fractions="40,30,30", where=["split=test"]).rows()["image_id"]
    assert 0 < len(tested) < 24
    assert set(tested) == set(ledger["image_id"][ledger["split"] == "test"])
    assert len(export(*files, one_per_patient=True).rows()) == 6


@pytest.mark.parametrize(
    ("count", "patient", "patients", "nameless"),
    [(4, lambda number: "A1" if number else "", 2, 1), (51, lambda number: "Patient1", 51, 51)],
)
def test_files_without_a_real_patient_id_are_still_warned_of(export, count, patient, patients, nameless):
    dataset = export(*films(count, PatientID=patient))
    assert dataset.rows()["patient_id"].nunique() == patients
    assert dataset.notices["no_patient_ids"]["count"] == nameless


def test_what_is_odd_about_the_files_is_counted_and_named(export):
    hot = picture(9).astype(np.uint16) * 4
    hot[0, 0] = 65535
    files = {
        "baby.dcm": dicom(picture(1), bits=8, ViewPosition="PA", PatientAge="002M"),
        "inverse.dcm": dicom(picture(2), bits=8, ViewPosition="PA", PresentationLUTShape="INVERSE"),
        "hot.png": png(hot),
        "white.png": png(np.full((48, 48), 255, np.uint8)),
        "viewless.png": png(picture(3)),
        "stray.png": png(picture(4)),
    }
    views = {"baby": "", "inverse": "", "gone": "", "viewless": "", "hot": "Thorax PA", "white": "PA erect"}
    lines = [
        "image,patient,view,labels",
        *(f"{name},{name},{view},No_Finding" for name, view in views.items()),
    ]
    dataset = export(files, lines, "youngest_age: 1")
    assert {code: list(notice["examples"]) for code, notice in dataset.notices.items()} == {
        "image_unlisted": ["stray.png"],
        "image_missing": ["gone"],
        "image_flat": ["hot.png", "white.png"],
        "polarity_in_doubt": ["inverse.dcm"],
        "impossible_age_tag": ["baby.dcm"],
    }
    dropped = dataset.ledger().set_index("image_id").query("status != 'kept'")
    assert dropped["status"].to_dict() == {"gone": "image_missing", "viewless": "other_view"}
    assert dataset.rows()["age"].isna().all()


def zipped(name="00.dcm", at=0, byte=b"P"):
    """A zip of one member, with one byte of its directory entry replaced."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(name, b"content")
    content = stream.getvalue()
    at += content.index(b"PK\x01\x02")
    return content[:at] + byte + content[at + 1 :]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.zip": zipped(at=10, byte=b"\x09")}, r"a\.zip is compressed with Deflate64.*7z x a\.zip"),
        ({"a.zip": zipped(at=8, byte=b"\x01")}, r"a\.zip needs a password"),
        ({"a.zip": zipped(), "a.z01": b""}, r"a\.zip is one part of a split archive"),
        ({"a.zip": zipped(at=34, byte=b"\x01")}, r"a\.zip is one part of a split archive"),
        ({"a.zip.001": b""}, r"a\.zip\.001 is one part of a split archive"),
        ({"a.7z": b""}, r"a\.7z is a 7z archive"),
        ({"a.RAR": b""}, r"a\.RAR is a RAR archive"),
        ({"a.zip": zipped("b.zip")}, r"a\.zip holds another archive, b\.zip.*Unpack a\.zip"),
        ({"a.zip": zipped("b.tar.gz")}, r"a\.zip holds another archive, b\.tar\.gz"),
    ],
)
def test_an_archive_that_cannot_be_opened_is_named_with_the_cause(export, files, cause):
    with pytest.raises(curate.DataError, match=cause):
        export(files, films(1)[1])


def test_an_unopened_archive_is_a_warning_only_while_images_are_missing(export, tmp_path):
    (tmp_path / "inner.zip").write_bytes(zipped())
    pack(tmp_path / "raw" / "outer.tgz", [tmp_path / "inner.zip"], tmp_path)
    files, lines = films(2)
    assert "inner.zip" in export(films(1)[0], lines).notices["archive_unopened"]["examples"][0]
    assert "archive_unopened" not in export(files, lines).notices


def test_a_table_in_an_unopened_archive_is_explained_too(build, tmp_path):
    (tmp_path / "nih.7z").touch()
    with pytest.raises(curate.DataError, match=r"nih\.7z is a 7z archive"):
        build(tmp_path / "nih.7z")


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (["image,view,No Finding,lung_infection", "a,PA,ja,nein"], "`values`.*'ja'.*'nein'"),
        (["image,view,labels", "a,PA,gesund"], "`findings`.*'gesund'"),
        (["image,view,labels", "a,im Stehen,No Finding"], "`views`.*'im Stehen'"),
    ],
)
def test_a_build_that_keeps_no_row_names_the_words_that_it_did_not_know(export, lines, words):
    with pytest.raises(curate.DataError, match=words) as refusal:
        export({"a.png": png(picture(1))}, lines, "")
    assert "add --" not in str(refusal.value)


@pytest.mark.parametrize(
    ("row", "word"), [("b,PA,Pneumonie", "pneumonie"), ("b,liegend,lung infection", "liegend")]
)
def test_a_finding_that_is_lost_to_unknown_words_is_named(export, row, word):
    lost = export({}, ["image,view,labels", "a,PA,No Finding", row], "", labels_only=True).notices[
        "finding_lost"
    ]
    assert "(Pneumonia)" in lost["message"]
    assert word in lost["examples"][0]


@pytest.mark.parametrize("length", [200_000, 900_000])
def test_a_long_cell_within_the_limit_of_a_line_is_read(tmp_path, length):
    (tmp_path / "masks.csv").write_text(f"image,mask\na,{'7' * length}\nb,1\n")
    assert read_table(tmp_path / "masks.csv")["mask"].str.len().tolist() == [length, 1]


@pytest.mark.parametrize(("line", "ending"), [(4, "\r\n"), (4, "\r"), (3000, "\n")])
def test_text_that_is_not_utf8_is_refused_with_its_line(tmp_path, line, ending):
    lines = ["image,note", *["a,none"] * (line - 2), "b,contrôle", "c,none"]
    (tmp_path / "notes.csv").write_bytes(ending.join(lines).encode("cp1252"))
    with pytest.raises(curate.DataError, match=f"not UTF-8 text.* in line {line}\\."):
        read_table(tmp_path / "notes.csv")
