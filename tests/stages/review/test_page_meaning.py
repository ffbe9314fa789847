"""What is stored is what the reader meant, for the film that they meant, by mouse, keyboard and touch."""

import json
import shutil

import pandas as pd
import pytest

import curate
from curate.readings.stored import stored_readings
from curate.store import CuratedDataset
from tests.stages.review.clinic import answers, app_for, draw, read, read_csv, standing, stored, write_noise
from tests.stages.review.ward import NAMES
from tests.web.desk import IDLE, SMALL_LAPTOP, SMALL_PHONE, on_each_device

pytestmark = pytest.mark.slow


def remarks(folder):
    return [(verdict.answer, verdict.confidence, verdict.note) for verdict in standing(folder)]


def go_to(reader, folder, finding):
    """Step on to a case that has just this label."""
    cases = draw(folder).cases
    place = next(at for at, case in enumerate(cases) if case.labels[finding] == sum(case.labels.values()))
    reader.use(*["next"] * place, key="ArrowRight")


def write_in(reader, field, text):
    reader.use(reader.page.locator(f"#{field}"), key=field[0])
    reader.enter(text)


def look_closer(reader):
    """Zoom, and drag the film, without having left a field."""
    reader.use("zoomIn")
    if reader.device != "keyboard":
        reader.drag([150], [120], [90])


@on_each_device
def test_remarks_after_a_verdict_are_for_the_film_just_judged(clinic, sit):
    reader = sit()
    reader.use("agree")
    reader.pause(8000)
    reader.use("medium")
    write_in(reader, "note", "rotated")
    # The time that a note took was no look at the next film, so its verdict does not take this confidence.
    reader.use("low")
    assert reader.text("remarks-for") == "and note for case 1"
    reader.use("unsure")
    reader.use("thisCase", key="Escape")
    reader.use("high", "agree")
    assert remarks(clinic) == [("agree", "low", "rotated"), ("unsure", None, ""), ("agree", "high", "")]


@pytest.mark.parametrize("device", ["mouse", "touch"])
def test_on_a_phone_the_help_and_each_cases_labels_start_in_view(sit):
    reader = sit(viewport=SMALL_PHONE)
    reader.use("agree", "low", reader.page.locator("#note"), "agree")
    assert reader.page.locator("aside").evaluate("aside => aside.scrollTop") == 0
    reader.use("help")
    assert reader.page.locator("#help-title").bounding_box()["y"] > 0


@on_each_device
def test_a_confidence_goes_with_the_verdict_that_it_was_given_beside(clinic, sit):
    reader = sit()
    reader.use("agree", "high")
    reader.pause(9000)
    reader.use("low", "unsure")
    assert "for that case and not for case 1" in reader.text("problem")
    assert remarks(clinic) == [("agree", "high", ""), ("unsure", "low", "")]

    # Nor does a film without a confidence send the next one astray.
    reader.use("agree")
    reader.pause(9000)
    reader.use("medium", "disagree", "7", "confirm")
    assert [level for _, level, _ in remarks(clinic)] == ["high", "low", None, "medium"]


def test_a_confidence_key_follows_the_readers_habit_and_waits_for_a_slow_save(clinic, sit):
    reader, held = sit(), []
    reader.type("a", 300)
    reader.press("h")
    reader.page.route("**/journal", lambda route: held.append(route), times=1)
    reader.type("ul", 300)
    reader.page.keyboard.type("nan axis")
    assert reader.text("status") == "Saving…"
    while not held:
        reader.page.evaluate("0")
    held[0].continue_()
    reader.wait()
    reader.page.keyboard.type(" shift")
    reader.press("Escape", "Escape", "m", "a", "l", "a")
    expected = [("agree", "high", ""), ("unsure", "low", "an axis shift"), ("agree", "medium", "")]
    assert remarks(clinic) == [*expected, ("agree", "low", "")]

    # Whatever the habit, nobody is sure of a film that has only just appeared.
    reader.press("l")
    reader.type("a", 300)
    reader.page.wait_for_selector(IDLE)
    reader.press("h")
    assert remarks(clinic)[4:] == [("agree", "high", "")]


@on_each_device
def test_typing_is_never_a_command(clinic, sit, device):
    """The words come from keys on every device, as on a tablet that has a keyboard."""
    reader = sit()
    for words in ("unusual axis", "a mass", "hazy"):
        reader.type(words, 150)
        assert "looks like typing" in reader.text("problem")
        reader.wait()
    write_in(reader, "note", "see ")
    look_closer(reader)
    reader.type("a", 5000)
    # Each of these takes the cursor out of the note.
    reader.press("Tab") if device == "keyboard" else reader.use(reader.page.locator("#labels"))
    reader.type("ura ", 5000)
    reader.use("disagree")
    for words, pause in (("mass", 400), ("hernia", 5000), ("lung nodule", 400), ("nodule", 5000)):
        reader.type(words, pause)
        assert reader.page.input_value("#other") == words
        reader.press(*["Escape"] * (device == "keyboard"))
        reader.use("cancel", "disagree")
    reader.type("rib ", 100)
    reader.press("Tab") if device == "keyboard" else reader.use("7")
    reader.type("hl", 5000)
    assert [reader.page.input_value(field) for field in ("#note", "#other")] == ["see aura ", "rib hl"]
    assert reader.text("window") == "W 255 · L 128"
    assert stored(clinic) == [] and not reader.page.locator("#remarks [aria-pressed=true]").count()


@on_each_device
def test_findings_named_in_words_are_never_stored_as_absent(clinic, sit, device):
    reader = sit()
    go_to(reader, clinic, "pleural_effusion")

    def choose(title):
        option = reader.page.get_by_role("option").filter(has_text=title).first
        while device == "keyboard" and option.get_attribute("aria-selected") != "true":
            reader.press("ArrowDown")
        reader.use(option, key="Enter")

    def seen(words, *suggestions):
        reader.use("disagree")
        write_in(reader, "other", words)
        for title in suggestions:
            choose(title)
        reader.use("confirm")
        (verdict,) = standing(clinic)
        reader.use("undo")
        return {name for name, value in verdict.reading.items() if value} | set(verdict.other_findings)

    assert seen("left effusion with small pneumothorax") == {"pleural_effusion", "pneumothorax"}
    assert seen("pneumonia, pleural eff", "Pleural Effusion") == {"pleural_effusion", "pneumonia"}
    three = {"pleural_effusion", "pneumothorax", "pneumonia"}
    assert seen("effusion beside pneumothorax over pneumonia", "Pneumothorax", "Pneumonia") == three
    reader.use("disagree")
    write_in(reader, "other", "no effusion")
    reader.use("confirm")
    assert answers(clinic) == [] and "Name only what you see" in reader.text("problem")


@on_each_device
def test_no_message_moves_a_button_and_a_hung_server_shows_as_saving(clinic, sit, device):
    reader, held = sit(viewport=SMALL_PHONE if device == "touch" else SMALL_LAPTOP), []

    def boxes():
        return [reader.control(action).bounding_box() for action in ("agree", "unsure", "low", "undo")]

    reader.control("unsure").scroll_into_view_if_needed()
    before = boxes()
    reader.page.route("**/journal", lambda route: route.abort(), times=1)
    reader.use("unsure")
    assert reader.text("status") == "Not saved" and reader.page.is_visible("#problem")
    assert boxes() == before
    reader.page.route("**/journal", lambda route: held.append(route), times=1)
    reader.hit("unsure")
    reader.pause(300)
    while not held:
        reader.page.evaluate("0")
    assert reader.text("status") == "Saving…" and boxes() == before
    held[0].continue_()
    reader.wait()
    assert answers(clinic) == ["unsure"]


@on_each_device
def test_an_image_that_did_not_arrive_is_tried_again_and_is_not_unreadable(clinic, sit):
    reader = sit()
    reader.page.route("**/image", lambda route: route.abort())
    # The next two were fetched ahead.
    reader.use(*["next"] * 3, key="ArrowRight")
    reader.press("x")
    reader.use("retry")
    assert reader.button("Unreadable").is_disabled() and stored(clinic) == []
    reader.page.unroute("**/image")
    reader.use("retry", "agree")
    assert [(verdict.answer, verdict.width) for verdict in stored(clinic)] == [("agree", 96)]


@on_each_device
def test_undo_takes_back_a_late_confidence_and_leaves_the_verdict(clinic, sit):
    reader = sit()
    reader.use("agree", "unsure")
    reader.use("previous", "previous", key="ArrowLeft")
    reader.use("high")
    reader.press("Control+Shift+Z")
    assert remarks(clinic) == [("agree", "high", ""), ("unsure", None, "")]
    reader.use("undo", key="Control+z")
    assert remarks(clinic) == [("agree", None, ""), ("unsure", None, "")]


@on_each_device
def test_a_pack_names_each_save_anew_and_remembers_its_reader(clinic, desk, tmp_path):
    curate.review_export(clinic, out=tmp_path / "pack", per_finding=1, per_queue=0, reports=False)
    reader = desk((tmp_path / "pack" / "index.html").as_uri())
    reader.sign_in("Dr Zoë")
    reader.close_help()
    reader.use("agree")
    first = reader.save(tmp_path / "first.json")
    reader.page.reload()
    reader.sign_in()
    reader.use("unsure")
    second = reader.save(tmp_path / "second.json")
    assert second.startswith("verdicts-Dr-Zoë-") and second > first
    assert reader.text("status") == f"Saved as {second}"
    assert len(json.loads((tmp_path / "second.json").read_bytes())["journal"]["verdicts"]) == 2


@on_each_device
def test_a_reader_goes_through_their_conflicts_on_the_page_and_in_a_pack(clinic, desk, link_to, tmp_path):
    sample = draw(clinic, 1, 0)
    images = [case.image_id for case in sample.cases]
    read(clinic, sample, "A", dict.fromkeys(images, "agree"), simulated=True)
    other = {images[0]: "agree", images[1]: ["pneumonia", "pneumothorax"], images[4]: ["rib"]}
    read(clinic, sample, "Dr Other", other, simulated=True)
    curate.review_export(clinic, out=tmp_path / "pack", reader="a", reports=True, simulated=True)
    for url in ((tmp_path / "pack" / "index.html").as_uri(), link_to(app_for(clinic, sample.cases))):
        reader = desk(url)
        reader.wait_for_case()
        reader.use(reader.button("Conflicts: 2"))
        assert reader.text("position").startswith("Case 2 ") and "Pneumo" in reader.text("disputed")
        assert "Dr Other" not in reader.page.content()
        reader.use("revise", "unsure", "3")
        assert reader.text("position").startswith("Case 5 ") and reader.button("Conflicts: 1").is_visible()
    assert {row["image_id"] for row in curate.review_apply(clinic, dry_run=True)["conflicts"]} == {images[4]}


@on_each_device
def test_marked_findings_come_back_from_a_table_and_an_import_counts_cases(clinic, desk, cli, tmp_path):
    curate.review_export(clinic, out=tmp_path / "pack", reader="A", per_finding=1, per_queue=0, reports=False)
    fresh = shutil.copytree(clinic, tmp_path / "fresh")
    reader = desk((tmp_path / "pack" / "index.html").as_uri())
    reader.close_help()
    go_to(reader, clinic, "pleural_effusion")
    reader.use("disagree", "2", "3")
    write_in(reader, "other", "rib fracture")
    reader.use("confirm", "high", "unreadable", "undo", "unsure")
    reader.save(tmp_path / "saved.json")
    assert len(json.loads((tmp_path / "saved.json").read_bytes())["journal"]["verdicts"]) == 4
    assert curate.review_import(clinic, tmp_path / "saved.json")["added"] == 2

    def table_of(folder, name):
        curate.review_summary(folder, csv=tmp_path / name)
        said = ("image_id", "finding", "verdict", "corrected", "confidence")
        return [[row[column] for column in said] for row in read_csv(tmp_path / name)]

    rows = table_of(clinic, "first.csv")
    assert len(rows) > 2 and "pneumonia; pneumothorax; rib fracture" in [row[3] for row in rows]
    counts = [curate.review_import(fresh, tmp_path / "first.csv")["files"][0] for _ in range(2)]
    assert [(each["added"], each["already_present"]) for each in counts] == [(2, 0), (0, 2)]
    assert table_of(fresh, "second.csv") == rows
    assert "Cases" in cli("review", "import", fresh, tmp_path / "first.csv").stdout


def test_a_full_reading_covers_all_of_200_findings(ward, desk, tmp_path):
    curate.review_export(ward, out=tmp_path / "pack", reader="A", per_finding=1)
    reader, cases = desk((tmp_path / "pack" / "index.html").as_uri()), draw(ward).cases
    reader.close_help()
    ill = next(place for place, case in enumerate(cases) if case.image_id.startswith("ill"))
    reader.press(*["ArrowRight"] * ill, "a", "ArrowLeft", "e", "Enter", "ArrowLeft")
    assert reader.text("given").startswith("You read it in full")
    reader.save(tmp_path / "saved.json")
    curate.review_import(ward, tmp_path / "saved.json")
    readings = stored_readings(CuratedDataset(ward))
    assert dict(zip(readings["finding"], readings["present"], strict=True)) == cases[ill].labels
    assert len(readings) == len(NAMES) and answers(ward) == ["agree"]


def test_a_full_reading_covers_findings_without_a_label(desk, link_to, tmp_path, monkeypatch):
    monkeypatch.setattr("curate.stages.cards.write_card", lambda dataset: None)
    (source := tmp_path / "raw").mkdir()
    write_noise(source, files := [f"film{number}.png" for number in range(6)])
    labels = {"image": files, "view": "PA", "edema": 1, "pneumonia": ["0", "1", *[""] * 4]}
    pd.DataFrame(labels).to_csv(source / "labels.csv", index=False)
    folder = tmp_path / "built"
    curate.build(source, out=folder, size=32, balance="none")
    cases = draw(folder).cases
    reader = desk(link_to(app_for(folder, cases)))
    reader.close_help()
    place = next(at for at, case in enumerate(cases) if "pneumonia" not in case.labels)
    reader.press(*["ArrowRight"] * place)
    for name in ("Full reading", "Pneumonia", "Save"):
        reader.button(name).click()
        reader.wait()
    readings = stored_readings(CuratedDataset(folder))
    assert sorted(readings["finding"]) == sorted(CuratedDataset(folder).schema.names)
    assert set(readings.loc[readings["present"], "finding"]) == {"edema", "pneumonia"}
