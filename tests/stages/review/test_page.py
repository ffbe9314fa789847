"""The page in a real Chromium, by keyboard alone: served to two readers at once, and from a pack."""

import json
import zipfile
from urllib.parse import urlsplit

import cv2
import numpy as np
import pytest

import curate
from curate.readings.records import ReportCheck, Undo
from tests.stages.review.clinic import MARKUP, ORIGINAL_SIDE, SIX, draw, read, read_csv, stored
from tests.stages.review.ward import COMMON, RARE, build_ward

NAME = '=A1 <b id="injected">Zoë</b></script>'


def test_two_readers_at_once_by_keyboard(clinic, serve, desk, tmp_path):
    cases = draw(clinic, 1, 0).cases
    servers = serve(clinic, NAME), serve(clinic, "B")
    first, second = (desk(server.url) for server in servers)
    for reader in (first, second):
        reader.close_help()
    assert first.text("reader") == NAME
    assert first.page.title().startswith("SIMULATED")
    assert first.text("resolution") == f"{ORIGINAL_SIDE} × {ORIGINAL_SIDE} px"
    assert first.text("report") == "" and first.fits()

    first.press("h")
    first.write("n", f"@note {MARKUP}")
    second.press("d", "Enter")
    assert "dataset's own labels" in second.text("problem")
    first.press("a")
    assert MARKUP in first.text("report") and first.fits()
    assert (second.text("progress"), second.text("report")) == (f"0 read · {len(cases)} to go", "")

    # Marking No Finding clears the rest, and a finding then clears it.
    second.press(*([] if cases[0].labels["no_finding"] else ["1"]), "7")
    assert second.fits()
    second.write("o", "Nodule, <i>Rib</i> fracture")
    first.press("1", "u", "j")
    second.press("1", "x", "z")
    assert (second.text("position"), second.text("status")) == (f"Case 2 of {len(cases)}", "Verdict undone")
    second.press("a", "v", "u", "3", "ArrowLeft", "ArrowLeft")
    assert "Lung Cancer, Atelectasis, <i>rib</i> fracture (simulated)" in second.text("given")

    agreed, unsure = stored(clinic, reader=NAME)
    assert (agreed.image_id, agreed.answer, agreed.confidence) == (cases[0].image_id, "agree", "high")
    assert (agreed.note, agreed.width, agreed.full_resolution) == (f"@note {MARKUP}", ORIGINAL_SIDE, True)
    assert (unsure.image_id, unsure.answer, unsure.note) == (cases[1].image_id, "unsure", "")
    disagreed, unreadable, *later = stored(clinic, reader="B")
    assert disagreed.reading == {finding: int(finding == "lung_cancer") for finding in SIX}
    assert disagreed.other_findings == ("atelectasis", "<i>rib</i> fracture")
    assert [undo.verdict_id for undo in stored(clinic, Undo)] == [unreadable.id]
    assert [(v.answer, v.after_report) for v in (disagreed, *later)] == [
        *(("disagree", False), ("agree", True), ("unsure", True))
    ]
    assert [check.supports for check in stored(clinic, ReportCheck)] == ["both", "reader", "neither"]
    assert all(verdict.simulated for verdict in stored(clinic))

    first.press("a", "1")
    first.page.reload()
    first.wait_for_case()
    assert first.text("position") == f"Case 4 of {len(cases)}"
    for reader, server in zip((first, second), servers, strict=True):
        fetched = {urlsplit(url).netloc for url in reader.requests if not url.startswith(("blob:", "data:"))}
        assert fetched == {urlsplit(server.url).netloc}

    servers[0].process.kill()
    servers[0].process.wait()
    first.press("a")
    assert first.text("status") == "Not saved" and "server is not answering" in first.text("problem")
    assert first.text("progress").startswith("3 read")

    curate.review_summary(clinic, csv=tmp_path / "all.csv")
    rows = [row for row in read_csv(tmp_path / "all.csv") if row["confidence"] == "high"]
    assert {(row["reader"], row["note"], row["simulated"]) for row in rows} == {
        (f"'{NAME}", f"'@note {MARKUP}", "yes")
    }


def test_a_pack_is_read_from_disk_resumed_elsewhere_and_imported_twice(clinic, desk, tmp_path):
    curate.review_export(
        clinic, out=tmp_path / "pack.zip", per_finding=1, per_queue=0, reports=True, simulated=True
    )
    zipfile.ZipFile(tmp_path / "pack.zip").extractall(tmp_path / "a reader's #1 folder")
    url, cases = (tmp_path / "a reader's #1 folder" / "pack" / "index.html").as_uri(), draw(clinic).cases
    home = desk(url)
    home.sign_in(NAME)
    home.close_help()
    home.write("n", MARKUP)
    home.press("a")
    assert MARKUP in home.text("report")
    home.press("1", "x", "3")
    assert home.save(tmp_path / "monday.json").startswith("simulated-verdicts-")
    home.page.reload()
    home.sign_in(NAME)
    assert home.text("position") == f"Case 3 of {len(cases)}"
    assert all(request.startswith(("file:", "data:", "blob:")) for request in home.requests)

    work = desk(url)
    work.sign_in(NAME)
    work.close_help()
    with work.page.expect_file_chooser() as chooser:
        work.press("Shift+O")
    chooser.value.set_files(tmp_path / "monday.json")
    work.page.wait_for_selector("#position:has-text('Case 3 ')")
    work.wait_for_case()
    work.press("z", *["a", "1"] * (len(cases) - 1))
    assert work.page.is_visible("#finished")
    work.save(tmp_path / "friday.json")
    assert json.loads((tmp_path / "friday.json").read_bytes())["reader"] == NAME

    assert curate.review_import(clinic, tmp_path / "monday.json")["added"] == 2
    friday = curate.review_import(clinic, tmp_path / "friday.json")["files"][0]
    assert (friday["added"], friday["already_present"], friday["undone"]) == (len(cases) - 1, 2, 1)
    database = (clinic / "reviews" / "reviews.sqlite").read_bytes()
    assert curate.review_import(clinic, [tmp_path / "friday.json", tmp_path / "monday.json"])["added"] == 0
    assert (clinic / "reviews" / "reviews.sqlite").read_bytes() == database
    summary = curate.review_summary(clinic)
    assert summary["simulated"] and summary["reports"]["after_agreeing"]["both"] == len(cases)
    assert (summary["agreement"][-1]["agreed"], summary["agreement"][-1]["judged"]) == (6, 6)
    assert (stored(clinic)[0].note, stored(clinic)[0].via) == (MARKUP, "pack")


def test_the_viewer_zooms_windows_and_inverts_and_a_missing_image_is_unreadable(clinic, desk, tmp_path):
    pack = tmp_path / "pack"
    curate.review_export(clinic, out=pack, reader="A", per_finding=1, per_queue=0, reports=False)
    assert "FINDINGS: " not in (pack / "index.html").read_text("utf-8")
    cv2.imwrite(str(pack / "images" / "0001.png"), np.full((2000, 2000), 100, np.uint8))
    (pack / "images" / "0002.png").unlink()
    reader = desk((pack / "index.html").as_uri())
    reader.close_help()
    assert reader.grey_at_centre() == pytest.approx(100, abs=1)
    reader.press("i")
    assert reader.grey_at_centre() == pytest.approx(155, abs=1)
    reader.press("i", "c", "c", "b")
    width, level = 0.9**2, 0.5 - 0.03
    assert reader.text("window") == "W 207 · L 120"
    assert reader.grey_at_centre() == pytest.approx(255 * (0.5 + (100 / 255 - level) / width), abs=2)

    image = reader.page.locator("#stage img")
    reader.press("r", "p", "+")
    before = image.bounding_box()
    reader.press("Shift+ArrowLeft")
    assert (before["width"], image.bounding_box()["x"] - before["x"]) == (2500, 80)
    assert (reader.text("window"), reader.text("zoom")) == ("W 255 · L 128", "125%")

    reader.press("a")
    assert "could not be opened" in reader.text("stage")
    reader.press("a", "u", "d")
    assert reader.text("progress").startswith("1 read")
    reader.press("x")
    reader.save(tmp_path / "saved.json")
    curate.review_import(clinic, tmp_path / "saved.json")
    assert [(v.answer, v.width) for v in stored(clinic)] == [("agree", 2000), ("unreadable", None)]


def test_a_reader_finds_one_of_200_findings_and_answers_only_for_what_was_listed(ward, desk, tmp_path):
    curate.review_export(ward, out=tmp_path / "pack", reader="A", per_finding=1)
    cases = draw(ward).cases
    reader = desk((tmp_path / "pack" / "index.html").as_uri(), touch=True)
    reader.close_help()
    ill = next(place for place, case in enumerate(cases) if case.image_id.startswith("ill"))
    reader.press(*["ArrowRight"] * ill)
    assert "Not asked: 180 more" in reader.text("absent") and "Rare" not in reader.text("absent")
    assert reader.fits()
    reader.press("a")
    reader.page.click(f"#strip i >> nth={ill}")
    reader.wait_for_case()
    unseen = next(name for name in RARE if not cases[ill].labels[name])

    reader.press("d", "1")
    reader.write("o", "support dev")
    reader.press("Enter")
    reader.page.click(f"#strip i >> nth={ill}")
    reader.wait_for_case()
    reader.press("d")
    reader.write("o", "pulm OEDEMA")
    reader.page.keyboard.insert_text(f"{unseen[-3:]} rare")
    reader.press("Enter")
    for choose in (reader.page.tap, reader.page.click):  # It is marked already, and stays so.
        reader.page.keyboard.insert_text(unseen)
        choose("#suggestions li >> nth=0")
    reader.page.keyboard.insert_text("edem")
    reader.press("ArrowUp", "Enter")
    assert reader.fits()
    reader.press("Enter")
    reader.save(tmp_path / "saved.json")

    curate.review_import(ward, tmp_path / "saved.json")
    agreed, normal, added = stored(ward)
    listed = {"no_finding", "edema", "support_devices", *COMMON}
    assert set(agreed.reading) == listed | {name for name, value in cases[ill].labels.items() if value}
    seen = [{name for name, value in each.reading.items() if value} for each in (normal, added)]
    assert seen == [{"no_finding", "support_devices"}, {"support_devices", "edema", unseen}]
    assert (len(normal.reading), set(added.reading) - set(agreed.reading)) == (200, {unseen})
    assert added.other_findings == ("edem",)


def test_a_case_comes_again_for_a_finding_that_a_rebuild_brought(ward_source, desk, tmp_path):
    folder = build_ward(tmp_path / "ward", ward_source, COMMON[0])
    sample = draw(folder, 99)
    read(folder, sample, "A", {case.image_id: "agree" for case in sample.cases})
    build_ward(folder, ward_source, COMMON[1])
    count = curate.review_export(folder, out=tmp_path / "pack", reader="A")["sample"]["images"]
    reader = desk((tmp_path / "pack" / "index.html").as_uri())
    reader.wait_for_case()
    reader.press(*["d", "1", "Enter"] * count)
    assert reader.text("given") == "You read it as none of the findings."
    reader.save(tmp_path / "saved.json")
    assert curate.review_import(folder, tmp_path / "saved.json")["added"] == count
    assert [(v.labels, v.reading) for v in stored(folder, via="pack")] == [
        ({COMMON[1]: 1}, {COMMON[1]: 0})
    ] * count
