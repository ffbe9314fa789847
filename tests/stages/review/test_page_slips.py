"""A stored verdict is one that the reader chose, and what the page calls saved is saved, whatever slips."""

import json
import shutil

import pytest

import curate
from curate.readings.records import ReportCheck, Undo
from tests.stages.review.clinic import answers, draw, standing, stored
from tests.web.desk import TABLET

pytestmark = pytest.mark.slow


@pytest.fixture(params=["served", "pack"])
def either(request, clinic, sit, desk, tmp_path):
    """A reader, and a function that brings their work into the dataset."""
    if request.param == "served":
        return sit(), lambda reader: None
    curate.review_export(clinic, out=tmp_path / "pack", reader="A", per_finding=1, per_queue=0, reports=False)
    reader = desk((tmp_path / "pack" / "index.html").as_uri())
    reader.close_help()

    def hand_in(reader):
        reader.save(tmp_path / "saved.json")
        curate.review_import(clinic, tmp_path / "saved.json")

    return reader, hand_in


def test_a_note_outlives_the_page_and_undo_takes_back_one_step_at_a_time(clinic, either):
    reader, hand_in = either
    reader.press("a", "ArrowLeft", "n")
    reader.page.keyboard.insert_text("kept")
    assert reader.text("status") == "Not saved yet"
    reader.press("Escape")
    for added in ("", ", and never left"):
        if added:
            reader.press("n", "End")
            reader.page.keyboard.insert_text(added)
        reader.page.reload()
        reader.wait_for_case()
        reader.press("ArrowLeft", "h")
        assert reader.page.input_value("#note") == f"kept{added}"
    undone = []
    while not reader.text("progress").startswith("0 read"):
        reader.press("z")
        undone.append(reader.text("status").split()[0])
    assert undone == ["Confidence", "Note", "Confidence", "Note", "Verdict"]
    hand_in(reader)
    assert stored(clinic)[-1].note == "kept, and never left"
    assert answers(clinic) == []


def test_an_older_tab_catches_up_and_replaces_nothing_unawares(clinic, either, desk):
    first, hand_in = either
    older = desk(first.page.url, beside=first)
    older.close_help()
    first.press("u")
    older.press("a")
    assert "changed in another tab. You were unsure" in older.text("problem")
    first.press("x")
    older.press("z")
    assert "nothing was undone" in older.text("problem")
    hand_in(older)
    assert answers(clinic) == ["unsure", "unreadable"]
    older.press("a")
    hand_in(older)
    assert answers(clinic) == ["unsure", "agree"]


def test_typing_and_a_held_key_judge_no_case(clinic, sit):
    reader = sit()
    keyboard = reader.page.keyboard
    keyboard.type("nfirst line\nand a second, unusual axis")
    reader.press("Escape")
    keyboard.type("oan axial hernia")
    reader.press("Escape", "ArrowRight")
    assert "marks are not saved" in reader.text("problem") and reader.text("position").startswith("Case 1")
    reader.press("Escape")
    keyboard.type("the aura")
    assert "looks like typing" in reader.text("problem") and stored(clinic) == []
    reader.wait()

    reader.control("agree").focus()
    for _ in range(4):
        keyboard.down("Enter")
        reader.wait()
        reader.control("agree").focus()
    keyboard.up("Enter")
    (verdict,) = stored(clinic)
    assert verdict.note == "first line\nand a second, unusual axis"

    # The second key comes in the very instant in which the next case appears.
    reader.page.evaluate("""() => new MutationObserver(() => document.body.dispatchEvent(
        new KeyboardEvent("keydown", {key: "x", bubbles: true})
    )).observe(byId("stage"), {childList: true})""")
    reader.press("u")
    assert answers(clinic) == ["agree", "unsure"]


def test_a_double_click_is_one_action(clinic, sit, browser):
    if browser.browser_type.name == "firefox":
        pytest.skip("Playwright does not pass a click's count on to Firefox")
    reader = sit(reports=True)
    reader.click("agree", times=2)
    assert (standing(clinic)[0].confidence, stored(clinic, ReportCheck)) == (None, [])
    reader.click("1", times=2)
    reader.click("disagree", times=2)
    marked = reader.page.locator("#correct [aria-pressed=true]").count()
    assert marked == sum(draw(clinic).cases[1].labels.values())
    reader.click("7", "confirm", times=2)
    assert [(v.answer, v.confidence) for v in stored(clinic)] == [("agree", None), ("disagree", None)]
    assert len(stored(clinic, ReportCheck)) == 1
    reader.click("undo", times=2)
    assert answers(clinic) == ["agree"]


def test_a_retry_after_a_lost_reply_is_the_same_verdict_or_undo(clinic, sit):
    reader = sit()

    def with_lost_reply(key):
        reader.lose_next_reply()
        reader.press(key)
        assert reader.text("status") == "Not saved"
        reader.press(key)

    reader.press("u")
    with_lost_reply("a")
    assert [verdict.answer for verdict in stored(clinic)] == ["unsure", "agree"]
    with_lost_reply("z")
    assert (answers(clinic), len(stored(clinic, Undo))) == (["unsure"], 1)
    assert reader.text("progress").startswith("1 read")

    # Left alone, the page finds out for itself.
    reader.lose_next_reply()
    reader.press("x")
    reader.pause(2000)
    reader.wait()
    assert (reader.text("status"), reader.text("problem")) == ("Case 2: unreadable. Saved", "")


def test_a_readers_latest_stands_whichever_file_is_resumed_or_imported_last(clinic, desk, tmp_path):
    curate.review_export(clinic, out=tmp_path / "pack", reader="A", per_finding=1, per_queue=0, reports=False)
    early, late = tmp_path / "early.json", tmp_path / "late.json"
    home, work = (desk((tmp_path / "pack" / "index.html").as_uri()) for _ in range(2))
    for reader, key in ((home, "a"), (work, "u")):
        reader.close_help()
        reader.press(key)
    home.save(early)
    work.page.set_input_files("#file", early)
    work.wait()
    work.press("ArrowLeft")
    assert work.text("given") == "You were unsure."
    work.save(late)

    # The first release listed a file's verdicts as they had reached the browser.
    saved, released = json.loads(late.read_bytes()), tmp_path / "released.json"
    assert len(saved["journal"]["verdicts"]) == 2
    saved["journal"]["verdicts"].reverse()
    released.write_text(json.dumps(saved))
    for number, files in enumerate(([late], [early, late], [late, early], [released])):
        folder = shutil.copytree(clinic, tmp_path / str(number))
        curate.review_import(folder, files)
        assert answers(folder) == ["unsure"]


def test_known_findings_are_suggested_and_keys_work_under_a_cyrillic_layout(clinic, sit):
    reader = sit()
    place = next(at for at, case in enumerate(draw(clinic).cases) if case.labels["no_finding"])
    reader.press(*["ArrowRight"] * place)
    reader.page.dispatch_event("body", "keydown", {"key": "в", "code": "KeyD"})
    reader.page.wait_for_selector("[data-mode=correct]")
    reader.write("o", "Layering pleural effusions, pericardial effusion")
    assert "“layering pleural effusions” Pleural Effusion?" in reader.text("problem") and stored(clinic) == []
    reader.press("ArrowDown", "Enter", "Enter")
    (verdict,) = stored(clinic)
    assert (verdict.reading["pleural_effusion"], verdict.other_findings) == (1, ("pericardial effusion",))

    reader.press("z", "d")
    reader.write("o", "pericardial effusion")
    reader.press("ArrowUp", "Enter", "Enter")
    verdict = stored(clinic)[-1]
    assert (verdict.reading["pleural_effusion"], verdict.other_findings) == (0, ("pericardial effusion",))


def test_a_tap_straight_after_a_flick_counts(sit):
    reader = sit(viewport=TABLET, touch=True)
    reader.drag([500], [400], [300], [200], [100])
    reader.control("invert").tap()
    assert "inverted" in reader.text("window")


def test_a_tablet_pinches_sets_the_window_and_shows_every_control(sit):
    reader = sit(reports=True, viewport=TABLET, touch=True)
    image = reader.page.locator("#stage img")
    fitted = image.bounding_box()["width"]
    reader.drag([330, 430], [300, 460], [280, 480])
    assert image.bounding_box()["width"] == pytest.approx(2 * fitted, rel=0.01)
    reader.control("dragWindow").tap()
    reader.drag([400], [350], [300])
    assert reader.text("window") == "W 183 · L 128"

    always = ["zoomIn", "zoomOut", "fit", "pixels", "harder", "softer", "brighter", "darker", "invert"]
    always += ["reset", "undo", "unread", "previous", "next", "low", "help"]
    for press, offered in (
        ("help", "agree"),
        ("disagree", "confirm"),
        ("cancel", "agree"),
        ("agree", "revise"),
    ):
        if press != "help":
            reader.click(press)
        boxes = [reader.control(action).bounding_box() for action in (*always, offered)]
        assert all(box["y"] + box["height"] <= TABLET["height"] and box["height"] >= 40 for box in boxes)
        assert reader.fits()


def test_a_phone_shows_save_beside_the_marks(sit):
    reader = sit(viewport={"width": 390, "height": 700}, touch=True)
    reader.press("d")
    save, panel = reader.control("confirm").bounding_box(), reader.page.locator("aside").bounding_box()
    assert save["y"] + save["height"] <= panel["y"] + panel["height"]
