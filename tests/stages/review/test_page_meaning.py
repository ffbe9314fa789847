"""What is stored is what the reader meant, for the film that they meant, by mouse, keyboard and touch."""

import json
import random
import re

import pandas as pd
import pytest

import curate
from curate.readings.stored import stored_readings
from curate.store import CuratedDataset
from tests.stages.review.clinic import answers, app_for, draw, read, standing, stored, write_noise
from tests.stages.review.ward import NAMES
from tests.web.desk import IDLE, PHONE, SMALL_LAPTOP, SMALL_PHONE


def remarks(folder):
    return [(verdict.answer, verdict.confidence, verdict.note) for verdict in standing(folder)]


def go_to(reader, folder, finding):
    """Open a case that has just this label."""
    cases = draw(folder).cases
    place = next(at for at, case in enumerate(cases) if case.labels[finding] == sum(case.labels.values()))
    reader.page.click(f"#strip i >> nth={place}")
    reader.wait_for_case()


@pytest.mark.parametrize("touch", [False, True])
def test_remarks_after_a_verdict_are_for_the_film_just_judged(clinic, sit, touch):
    reader = sit(touch=touch, viewport=PHONE if touch else SMALL_LAPTOP)

    def hit(*targets):
        for target in targets:
            (target.tap if touch else target.click)()
            reader.wait()
            reader.pause(1000)

    hit(reader.button("Agree"), reader.button("Low"), reader.page.get_by_label("Note"))
    assert reader.text("remarks-for") == "and note for case 1"
    reader.type("rot", 100)
    # A closer look does not end the note.
    hit(reader.button("Zoom in"), reader.page.locator("#stage"))
    reader.type("ated, unusual", 400)
    hit(reader.button("Unsure"), reader.button("This film"), reader.button("High"), reader.button("Agree"))
    assert remarks(clinic) == [
        ("agree", "low", "rotated, unusual"),
        ("unsure", None, ""),
        ("agree", "high", ""),
    ]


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
    expected = [("agree", "high", ""), ("unsure", "low", "an axis shift")]
    assert remarks(clinic) == [*expected, ("agree", "medium", ""), ("agree", "low", "")]


def test_typing_is_never_a_command(clinic, sit):
    reader = sit()
    for words in ("unusual axis", "a mass", "hazy"):
        reader.type(words, 150)
        assert "looks like typing" in reader.text("problem")
        reader.wait()
    reader.press("n")
    reader.type("see", 50)
    reader.page.click("#labels")
    reader.type(" also", 400)
    reader.press("Escape")
    for words in ("mass", "hernia", "lung nodule", "nodule", "pneumonia"):
        reader.press("d")
        reader.type(words, 400)
        assert reader.page.input_value("#other") == words
        reader.press("Escape", "Escape")
    assert (reader.text("window"), reader.page.input_value("#note")) == ("W 255 · L 128", "see also")
    assert stored(clinic) == [] and not reader.page.locator("#remarks [aria-pressed=true]").count()


def test_findings_named_in_words_are_never_stored_as_absent(clinic, sit):
    reader = sit()

    def seen(*steps):
        go_to(reader, clinic, "pleural_effusion")
        reader.write("o", steps[0])
        reader.press(*steps[1:])
        verdict = stored(clinic)[-1]
        reader.press("z")
        return {name for name, value in verdict.reading.items() if value} | set(verdict.other_findings)

    assert seen("left effusion with small pneumothorax") == {"pleural_effusion", "pneumothorax"}
    assert seen("pneumonia, pleural eff", "Enter") == {"pleural_effusion", "pneumonia"}
    choose = ["ArrowDown", "Enter"]
    three = {"pleural_effusion", "pneumothorax", "pneumonia"}
    assert seen("effusion beside pneumothorax over pneumonia", *choose, *choose, "Enter") == three
    reader.write("o", "no effusion")
    reader.press("Enter")
    assert answers(clinic) == []


@pytest.mark.parametrize("viewport", [SMALL_LAPTOP, SMALL_PHONE])
def test_no_message_moves_a_button(clinic, sit, viewport):
    reader = sit(viewport=viewport)

    def boxes():
        return [reader.control(action).bounding_box() for action in ("agree", "unsure", "low", "undo")]

    before = boxes()
    reader.page.route("**/journal", lambda route: route.abort(), times=1)
    reader.click("unsure")
    assert reader.text("status") == "Not saved" and reader.page.is_visible("#problem")
    assert boxes() == before
    reader.click("unsure")
    assert answers(clinic) == ["unsure"]


def test_an_image_that_did_not_arrive_is_tried_again_and_is_not_unreadable(clinic, sit):
    reader = sit()
    reader.page.route("**/image", lambda route: route.abort())
    reader.page.click("#strip i >> nth=4")
    reader.wait_for_case()
    reader.press("x", "t")
    assert reader.button("Unreadable").is_disabled() and stored(clinic) == []
    reader.page.unroute("**/image")
    reader.button("Try again").click()
    reader.wait()
    reader.press("a")
    assert [(verdict.answer, verdict.width) for verdict in stored(clinic)] == [("agree", 96)]


def test_undo_takes_back_a_late_confidence_and_leaves_the_verdict(clinic, sit):
    reader = sit()
    reader.press("a", "u", "ArrowLeft", "ArrowLeft", "h", "Control+Shift+Z")
    assert remarks(clinic) == [("agree", "high", ""), ("unsure", None, "")]
    reader.press("Control+z")
    assert remarks(clinic) == [("agree", None, ""), ("unsure", None, "")]


def test_a_pack_names_each_save_anew_remembers_its_reader_and_is_counted_in_cases(clinic, desk, tmp_path):
    curate.review_export(clinic, out=tmp_path / "pack", per_finding=1, per_queue=0, reports=False)
    reader = desk((tmp_path / "pack" / "index.html").as_uri())
    reader.sign_in("Dr Zoë")
    reader.close_help()
    reader.press("a", "h")
    first = reader.save(tmp_path / "first.json")
    reader.page.reload()
    reader.sign_in()
    reader.press("x", "z", "u")
    second = reader.save(tmp_path / "second.json")
    assert second.startswith("verdicts-Dr-Zoë-") and second > first
    assert reader.text("status") == f"Saved as {second}"
    assert len(json.loads((tmp_path / "second.json").read_bytes())["journal"]["verdicts"]) == 4
    assert curate.review_import(clinic, tmp_path / "second.json")["added"] == 2


def test_a_reader_goes_through_their_conflicts_on_the_page_and_in_a_pack(clinic, desk, link_to, tmp_path):
    sample = draw(clinic, 1, 0)
    images = [case.image_id for case in sample.cases]
    read(clinic, sample, "A", dict.fromkeys(images, "agree"), simulated=True)
    other = {images[0]: "agree", images[1]: ["pneumonia", "pneumothorax"], images[4]: ["rib"]}
    read(clinic, sample, "Dr Other", other, simulated=True)
    curate.review_export(clinic, out=tmp_path / "pack", reader="a", simulated=True)
    for url in ((tmp_path / "pack" / "index.html").as_uri(), link_to(app_for(clinic, sample.cases))):
        reader = desk(url)
        reader.wait_for_case()
        reader.button("Conflicts: 2").click()
        reader.wait_for_case()
        assert reader.text("position").startswith("Case 2 ") and "Pneumo" in reader.text("disputed")
        assert "Dr Other" not in reader.page.content()
        reader.press("v", "u", "3")
        assert reader.text("position").startswith("Case 5 ") and reader.button("Conflicts: 1").is_visible()
    assert {row["image_id"] for row in curate.review_apply(clinic, dry_run=True)["conflicts"]} == {images[4]}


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


@pytest.mark.parametrize("seed", range(2))
def test_what_is_stored_is_what_the_page_shows_after_any_clicks_keys_pauses_and_drops(clinic, sit, seed):
    reader, chance, faults, reached = sit(reports=bool(seed)), random.Random(seed), [], set()
    page, images = reader.page, [case.image_id for case in draw(clinic).cases]

    def meddle(route):
        return route.abort() if faults and faults.pop() else route.continue_()

    def click():
        action = chance.choice(
            ["agree", "disagree", "unsure", "low", "high", "undo", "previous", "confirm", "2"]
        )
        if reader.control(action).count() and (box := reader.control(action).bounding_box()):
            page.mouse.click(box["x"] + 9, box["y"] + 9)

    def compare():
        faults.clear()
        for _ in range(3):
            reader.wait()
            reader.pause(2500)
        reader.wait()
        held = {verdict.image_id: verdict for verdict in standing(clinic)}
        ticks = page.locator("#strip i").evaluate_all("all => all.map((tick) => tick.className)")
        assert [tick.replace("current", "").strip() for tick in ticks] == [
            held[image].answer if image in held else "" for image in images
        ]
        pattern = (
            r"Case (\d+): (agree|disagree|unsure|unreadable)(?:, (\w+) confidence)?(, with a note)?\. Saved"
        )
        if said := re.match(pattern, reader.text("status")):
            verdict = held[images[int(said[1]) - 1]]
            assert (verdict.answer, verdict.confidence, bool(verdict.note)) == (
                said[2],
                said[3],
                bool(said[4]),
            )
        on_screen, label = reader.text("position").split()[1], reader.text("remarks-for")
        judged = next(iter(re.findall(r"\d+", label)), on_screen)
        level = page.locator("#remarks [aria-pressed=true]").evaluate_all("all => all[0]?.dataset.action")
        for field, number, shown in (
            ("confidence", on_screen if label.startswith("here") else judged, level),
            ("note", judged if "note" in label else on_screen, page.input_value("#note")),
        ):
            if verdict := held.get(images[int(number) - 1]):
                assert getattr(verdict, field) == shown
                reached.add((field, bool(shown)))

    page.route(re.compile("/journal|/image|/report"), meddle)
    keys = [*"aaauuxdlmhhzvjt1123", "Enter", "Escape", "Escape", "ArrowLeft", "ArrowRight"]
    moves = {
        lambda: page.keyboard.press(chance.choice(keys)): 10,
        click: 6,
        lambda: (
            page.keyboard.type("nan axis"),
            page.keyboard.press(chance.choice(["Escape", "Escape", "u"])),
        ): 2,
        lambda: faults.extend(chance.choice([[True], [True, False]])): 2,
        reader.lose_next_reply: 1,
    }
    for step in range(1, 81):
        chance.choices(list(moves), list(moves.values()))[0]()
        for _ in range(2):
            page.wait_for_selector(IDLE)
            reader.pause(chance.choice([0, 150, 450, 700]))
        if step % 8 == 0:
            compare()
    assert len(stored(clinic)) >= 8 and {("confidence", True), ("note", True)} <= reached
