"""A seeded random walk over the reading page: after every move, what it shows as stored is what is stored."""

import random
import re

import pytest

from curate.readings.database import open_log
from curate.readings.records import Undo, Verdict
from curate.store import CuratedDataset
from tests.stages.review.clinic import draw, stored
from tests.web.desk import IDLE

pytestmark = pytest.mark.slow

KEYS = [*"aaauuxdlmhhzvjt1123", "Enter", "Escape", "Escape", "ArrowLeft", "ArrowRight"]
ACTIONS = [*["agree", "unsure", "low", "high"] * 2, "disagree", "undo", "previous", "confirm", "cancel", "2"]
TARGETS = [*(f"[data-action='{action}']" for action in ACTIONS), "#note", "#stage"]
SAVED = re.compile(r"Case (\d+): (\w+)(?:, (\w+) confidence)?(, with a note)?\. Saved$")
PLACES = """(targets) => targets.map((target) => document.querySelector(target)?.getBoundingClientRect())
    .filter((box) => box?.width).map(({ x, y }) => [x + 9, y + 9])"""
SHOWN = """() => ({
    ticks: [...byId("strip").children].map((tick) => tick.className.replace("current", "").trim()),
    status: byId("status").textContent,
    case: byId("position").textContent.split(" ")[1],
    label: byId("remarks-for").textContent,
    confidence: document.querySelector("#remarks [aria-pressed=true]")?.dataset.action ?? null,
    note: byId("note").value,
    lost: Object.values(window.lost ?? {}).flat().map((entry) => entry.id),
})"""


class Comparison:
    def __init__(self, folder, page):
        self.dataset, self.page = CuratedDataset(folder), page
        self.images = [case.image_id for case in draw(folder).cases]
        self.remarks_seen = 0

    def held(self, without=()):
        """The verdict that stands on each case, or None."""
        with open_log(self.dataset) as log:
            gone = {*without, *(undo.verdict_id for undo in log.all(Undo) if undo.id not in without)}
            latest = {each.image_id: each for each in log.all(Verdict) if each.id not in gone}
        return [latest.get(image) for image in self.images]

    def check(self, at_rest=False):
        self.page.wait_for_selector(IDLE)
        shown, held = self.page.evaluate(SHOWN), self.held()
        saved = SAVED.match(shown["status"])
        if shown["ticks"] != answers_of(held):
            # Until it has asked again, the page cannot know of a save whose reply was lost.
            assert not (at_rest or saved) and shown["ticks"] == answers_of(self.held(without=shown["lost"]))
        if saved:
            verdict = held[int(saved[1]) - 1]
            said = (
                (verdict.answer, verdict.confidence, bool(verdict.note))
                if verdict
                else ("unread", None, False)
            )
            assert said == (saved[2], saved[3], bool(saved[4]))
        if saved or at_rest:
            self.check_remarks(shown, held)

    def check_remarks(self, shown, held):
        label = shown["label"]
        judged = next(iter(re.findall(r"\d+", label)), shown["case"])
        for field, is_for_judged in (("confidence", not label.startswith("here")), ("note", "note" in label)):
            if verdict := held[int(judged if is_for_judged else shown["case"]) - 1]:
                assert getattr(verdict, field) == shown[field]
                self.remarks_seen += bool(shown[field])


def answers_of(held):
    return [verdict.answer if verdict else "" for verdict in held]


@pytest.mark.parametrize(
    ("seed", "steps", "taps"),
    [(0, 80, True), *((seed, 120, seed < 3) for seed in range(1, 5))],
)
def test_what_is_stored_is_what_the_page_shows_after_every_move(clinic, sit, seed, steps, taps):
    reader, chance, faults = sit(reports=bool(seed % 2), touch=taps), random.Random(seed), []
    page = reader.page
    comparison = Comparison(clinic, page)

    def point(hit):
        hit(*chance.choice(page.evaluate(PLACES, TARGETS)))

    def write():
        page.keyboard.type("nan axis")
        page.keyboard.press(chance.choice(["Escape", "Escape", "u"]))

    def rest():
        faults.clear()
        for _ in range(3):
            reader.wait()
            reader.pause(2500)
        reader.wait()
        comparison.check(at_rest=True)

    def meddle(route):
        return route.abort() if faults and faults.pop() else route.continue_()

    page.route(re.compile("/journal|/image|/report"), meddle)
    moves = {
        lambda: page.keyboard.press(chance.choice(KEYS)): 10,
        lambda: point(page.mouse.click): 4,
        lambda: point(page.touchscreen.tap if taps else page.mouse.click): 5,
        write: 2,
        rest: 2,
        lambda: faults.extend(chance.choice([[True], [True, False]])): 2,
        reader.lose_next_reply: 1,
    }
    for _ in range(steps):
        chance.choices(list(moves), list(moves.values()))[0]()
        comparison.check()
        # A letter acts only after a pause.
        reader.pause(chance.choice([0, 150, 450, 700, 1400]))
        comparison.check()
    rest()
    # A walk that stored little would have compared little.
    assert len(stored(clinic)) >= 8 and comparison.remarks_seen
