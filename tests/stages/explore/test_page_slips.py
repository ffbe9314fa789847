"""The explore page keeps a person's view, place and selection, and says when a view would mislead."""

import shutil
import threading
from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

import cv2
import httpx
import numpy as np
import pandas as pd
import pytest

import curate
from curate.store import CuratedDataset
from curate.web import server
from curate.web.links import EarlierLinks
from tests.stages.explore.conftest import app_for, client_of, ids, shown
from tests.stages.review.clinic import read_csv
from tests.web.desk import PHONE, SMALL_PHONE, on_each_device

pytestmark = pytest.mark.slow


@pytest.fixture
def visit(practice, desk, link_to):
    def at(view="", folder=practice, **options):
        tab = desk(link_to(app_for(folder, mine=practice.parent / "mine.csv")) + view, **options)
        tab.wait()
        return tab

    return at


def tick(tab, facet, words):
    """On a phone the filters are in a drawer."""
    section, in_drawer = tab.page.locator(f"[data-facet='{facet}']"), tab.page.is_hidden("#facets")
    tab.use(*["filters"] * in_drawer)
    if section.get_attribute("open") is None:
        tab.use(section.locator("summary"))
    tab.use(section.locator("label", has_text=words).first)
    tab.use(*["closeFilters"] * in_drawer, key="Escape")
    return shown(tab)


def film(tab, image_id, action):
    """With the action "open" or "select". The arrows, and not Tab, move among the films."""
    opener = tab.page.locator(f"#results .open[data-image={image_id}]")
    if tab.device == "keyboard":
        tab.tab_to(opener, "ArrowRight", "ArrowLeft")
    if action == "open":
        tab.use(opener, key="Enter")
        tab.page.wait_for_selector("#stage img")
    else:
        tab.use(tab.page.locator(f"#results .choose:has([data-image={image_id}])"), key="Space")


def pick(tab, label, value):
    """A menu is drawn by the system, where the driver's pointer cannot go, so only keys really work it."""
    menu = tab.page.get_by_label(label, exact=True)
    if tab.device == "keyboard":
        values = menu.evaluate("menu => [...menu.options].map((option) => option.value)")
        steps = values.index(value) - values.index(menu.input_value())
        tab.tab_to(menu)
        tab.press(*["ArrowDown" if steps > 0 else "ArrowUp"] * abs(steps))
        tab.tab_to(tab.control("help"))
    else:
        menu.select_option(value)
        tab.wait()


@contextmanager
def exploring(folder, monkeypatch):
    """Run the command in a thread, and yield its link."""
    running, results = [], []
    server_for = server.server_for

    def noted(app):
        running.append(server_for(app))
        return running[0]

    with monkeypatch.context() as patch:
        patch.setattr(server, "server_for", noted)
        thread = threading.Thread(target=curate.explore, args=[folder], kwargs={"on_ready": results.append})
        thread.start()
        while not results and thread.is_alive():
            thread.join(0.05)
    try:
        yield results[0]["url"]
    finally:
        running[0].should_exit = True
        thread.join()


@on_each_device
def test_a_view_and_a_selection_outlast_a_restart_and_an_old_token_reads_nothing(practice, desk, monkeypatch):
    with exploring(practice, monkeypatch) as first:
        tab = desk(first)
        tab.wait()
        ill = tick(tab, "finding", "Pneumonia")
        film(tab, ill[1], "select")
        copied = tab.page.url
    with exploring(practice, monkeypatch) as second:
        assert second != first
        for url in (second, copied):
            again = desk(url, beside=tab)
            assert (shown(again), again.text("selected")) == (ill, "1 selected")
        tab.pause(3000)
        tab.page.wait_for_url(f"{second}#*")

        old = parse_qs(urlsplit(first).query)["token"][0]
        with httpx.Client(base_url=second.partition("/?")[0], trust_env=False, timeout=120) as client:
            refused = [
                client.get("/"),
                client.get("/", params={"token": old[:-1]}),
                client.get("/", params={"token": old}, headers={"Origin": "null"}),
                client.get("/cases/1/image", params={"token": old}),
                client.post("/rows", json={}, headers={"Authorization": f"Bearer {old}"}),
            ]
        assert {response.status_code for response in refused} == {403}
    # No program of this user's is at that address.
    assert not EarlierLinks(practice).admits(old, ("127.0.0.1", 0))


@on_each_device
def test_one_findings_errors_come_in_both_directions_and_a_missing_column_is_named(visit):
    tab = visit("#finding=pneumonia")
    pick(tab, "Order", "error:mine")
    assert "film20" not in shown(tab) and "hides the model's false alarms" in tab.text("notices")
    tab.use(tab.page.get_by_role("link", name="both directions"))
    tab.page.wait_for_selector("#total:has-text('70')")
    assert shown(tab)[0] == "film20" and "labelled absent" in tab.page.text_content(".card")
    pick(tab, "Finding to rank by", "no_finding")
    assert "no probability for No Finding, so the images are in order of ID" in tab.text("notices")


@on_each_device
def test_unticking_the_last_status_leaves_none(visit):
    tab = visit()
    assert tick(tab, "status", "Kept") == [] and tab.text("problem") == ""
    assert tick(tab, "status", "Other view") == ["film69"]


@on_each_device
def test_the_selection_and_another_study_leave_the_view_and_the_place(visit):
    tab = visit("#finding=no_finding")
    film(tab, "film00", "select")
    tab.page.goto(tab.page.url.partition("#")[0] + "#finding=pneumonia&order=doubt")
    tab.page.wait_for_selector("#chips:has-text('Pneumonia')")
    view, url = shown(tab), tab.page.url
    film(tab, view[0], "select")
    tab.use("selected")
    assert shown(tab) == ["film11", "film00"]
    tab.use("selected")
    assert (shown(tab), tab.page.url) == (view, url)

    film(tab, view[3], "open")
    tab.use(tab.page.locator("#about .open").first)
    tab.page.wait_for_selector(f"#image-id:not(:text-is('{view[3]}'))")
    tab.use("next", key="ArrowRight")
    assert tab.text("image-id") == view[4]


@on_each_device
def test_a_running_page_says_that_its_selection_was_pruned(own_copy, visit, tmp_path):
    tab = visit(folder=own_copy)
    film(tab, "film01", "select")
    tab.save(tmp_path / "chosen.csv")
    curate.prune(own_copy, list=tmp_path / "chosen.csv")
    tab.pause(3000)
    tab.page.wait_for_selector("text=changed the dataset")
    assert "film01" not in shown(tab)
    tab.use("selected")
    assert shown(tab) == ["film01"] and tab.page.text_content(".card .badge.status") == "Pruned"


@on_each_device
def test_select_all_among_copies_leaves_one_of_each(visit, tmp_path):
    tab = visit("#order=copies")
    tab.use("selectAll")
    tab.save(tmp_path / "copies.csv")
    chosen = {row["image_id"] for row in read_csv(tmp_path / "copies.csv")}
    assert chosen - {"film02", "film68"} == {"film70"} and len(chosen) == 2 and tab.text("problem") == ""
    (spared,) = {"film02", "film68"} - chosen
    film(tab, spared, "select")
    tab.save(tmp_path / "whole.csv")
    assert "selected whole: 1" in tab.text("problem")
    film(tab, min(chosen), "select")
    tab.use("selectAll")
    assert tab.text("selected") == "2 selected"


@on_each_device
def test_search_finds_labels_and_files_acts_at_once_and_a_wrong_link_is_explained(practice, visit, device):
    def search(words):
        tab.use(tab.page.locator("#search"), key="/")
        tab.page.keyboard.press("ControlOrMeta+a")
        tab.enter(words)

    tab = visit("#split=tset")
    assert "“tset” under Split. Did you mean test?" in tab.text("problem")
    tab.use(tab.page.locator("#chips a"))
    tab.page.wait_for_selector("#total:has-text('70')")
    ill = ids(client_of(practice), filters={"finding": ["pneumonia"]})
    for words, found in (("PNEUMON", ill), ("film07.png", ["film07"])):
        search(words)
        tab.press("Enter")
        assert shown(tab) == found
    search("film1")
    if device == "keyboard":
        tab.page.keyboard.press("Enter")
    tab.use("selectAll")
    assert tab.text("selected") == "10 selected"


@on_each_device
def test_doubts_are_marked_where_the_audit_is_weak(own_copy, visit, tmp_path):
    image_ids = CuratedDataset(own_copy).rows()["image_id"]
    guesses = {"image_id": image_ids, "pneumonia": np.random.default_rng(0).random(len(image_ids))}
    pd.DataFrame(guesses).to_csv(tmp_path / "guesses.csv", index=False)
    curate.audit(own_copy, predictions=tmp_path / "guesses.csv")
    tab = visit(folder=own_copy)
    pick(tab, "Order", "doubt")
    assert "weak on Pneumonia" in tab.text("notices") and "weak" in tab.page.text_content(".card")
    doubts = pd.read_parquet(own_copy / "evidence" / "audit" / "labels.parquet")
    assert shown(tab)[0] == doubts.loc[doubts["doubt"].idxmax(), "image_id"]
    film(tab, shown(tab)[0], "open")
    tab.page.wait_for_selector("#about td:has-text('audit weak')")


@on_each_device
@pytest.mark.parametrize("viewport", [SMALL_PHONE, PHONE], ids=["320", "390"])
def test_on_a_phone_a_film_fits_and_the_drawer_closes_without_opening_one(visit, viewport, device):
    tab = visit("#order=doubt", viewport=viewport)
    page = tab.page
    card, results = (page.locator(each).first.bounding_box() for each in (".card", "#results"))
    assert card["y"] + card["height"] <= results["y"] + results["height"]
    assert page.evaluate("document.documentElement.scrollWidth") == viewport["width"]
    tab.use("filters", page.locator("#facets label", has_text="Pneumonia").first)
    total, drawer = (page.locator(each).bounding_box() for each in ("#total", "#facets"))
    assert total["y"] + total["height"] <= drawer["y"]
    beside = viewport["width"] - 25, card["y"] + 70
    if device == "keyboard":
        tab.press("Escape")
    else:
        (page.touchscreen.tap if device == "touch" else page.mouse.click)(*beside)
    page.wait_for_selector("#facets", state="hidden")
    assert "image=" not in page.url
    tab.pause(1000)
    tab.use("filters", tab.button("Close and show 35"))
    film(tab, shown(tab)[0], "open")
    assert page.locator("#stage img").bounding_box()["height"] >= 220
    tab.use(page.locator("#detail [data-action=help]"), key="?")
    assert page.is_visible("#help")


def test_a_merged_and_unaudited_dataset_is_filtered_by_source_and_opened(practice, own_copy, desk, link_to):
    raw, other = shutil.copytree(practice.parent / "raw", own_copy.parent / "raw"), own_copy.parent / "other"
    for film in map(str, raw.glob("*.png")):
        cv2.imwrite(film, cv2.imread(film, cv2.IMREAD_GRAYSCALE)[::-1])
    curate.build(raw / "practice.yaml", source=raw, out=other, size=64, balance="none")
    curate.merge(own_copy, other, out=own_copy.parent / "merged")
    tab = desk(link_to(app_for(own_copy.parent / "merged")))
    tab.wait()
    assert "There is no audit" in tab.text("messages")
    (first, *_) = tick(tab, "attribute.source", "other")
    assert first.startswith("other")
    tab.press("ArrowRight", "Enter")
    tab.page.wait_for_selector("#stage img")


def test_films_that_were_made_differently_are_filtered_as_hidden_sources(
    desk, link_to, tmp_path, monkeypatch
):
    monkeypatch.setattr("curate.stages.cards.write_card", lambda dataset: None)
    noise = np.random.default_rng(0)
    for name in ("Pneumonia", "Normal"):
        (tmp_path / "raw" / name).mkdir(parents=True)
        for number in range(40):
            large = name == "Pneumonia" and number % 2
            picture = noise.integers(60, 200, (64, 64) if large else (48, 48), np.uint8)
            cv2.imwrite(str(tmp_path / "raw" / name / f"{'large' if large else name}-{number}.png"), picture)
    curate.build(tmp_path / "raw", out=tmp_path / "out", size=32)
    tab = desk(link_to(app_for(tmp_path / "out")))
    tab.wait()
    assert tab.page.locator("[data-facet=hidden_source] output").all_text_contents() == ["60", "20"]
    found = tick(tab, "hidden_source", "Source 2")
    assert len(found) == 20 and all("large" in image_id for image_id in found)
    assert tab.text("chips") == "Hidden source: Source 2 ×"
