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
from tests.web.desk import PHONE, SMALL_PHONE


@pytest.fixture
def visit(practice, desk, link_to):
    def at(view="", folder=practice, **options):
        tab = desk(link_to(app_for(folder, mine=practice.parent / "mine.csv")) + view, **options)
        tab.wait()
        return tab

    return at


def tick(tab, facet, words):
    tab.page.locator(f"[data-facet={facet}] label", has_text=words).first.click()
    return shown(tab)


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


def test_a_view_and_a_selection_outlast_a_restart_and_an_old_token_reads_nothing(practice, desk, monkeypatch):
    with exploring(practice, monkeypatch) as first:
        tab = desk(first)
        tab.wait()
        ill = tick(tab, "finding", "Pneumonia")
        tab.press("ArrowRight", "Space")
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


def test_one_findings_errors_come_in_both_directions_and_a_missing_column_is_named(visit):
    tab = visit("#finding=pneumonia&order=error:mine")
    assert "film20" not in shown(tab) and "hides the model's false alarms" in tab.text("notices")
    tab.page.get_by_role("link", name="both directions").click()
    tab.page.wait_for_selector("#total:has-text('70')")
    assert shown(tab)[0] == "film20" and "labelled absent" in tab.page.text_content(".card")
    tab.page.get_by_label("Finding to rank by").select_option("no_finding")
    tab.wait()
    assert "no probability for No Finding, so the images are in order of ID" in tab.text("notices")


def test_unticking_the_last_status_leaves_none(visit):
    tab = visit()
    assert tick(tab, "status", "Kept") == [] and tab.text("problem") == ""
    assert tick(tab, "status", "Other view") == ["film69"]


def test_the_selection_and_another_study_leave_the_view_and_the_place(visit):
    tab = visit("#finding=no_finding")
    tab.press("ArrowRight", "Space")
    tab.page.goto(tab.page.url.partition("#")[0] + "#finding=pneumonia&order=doubt")
    tab.page.wait_for_selector("#chips:has-text('Pneumonia')")
    view, url = shown(tab), tab.page.url
    tab.page.click("#results .choose >> nth=0")
    tab.click("selected")
    assert shown(tab) == ["film11", "film00"]
    tab.click("selected")
    assert (shown(tab), tab.page.url) == (view, url)

    tab.page.click("#results .open >> nth=3")
    tab.page.click("#about .open")
    tab.page.wait_for_selector(f"#image-id:not(:text-is('{view[3]}'))")
    tab.press("ArrowRight")
    assert tab.text("image-id") == view[4]
    tab.press("?")
    assert tab.page.is_visible("#help")


def test_select_all_among_copies_leaves_one_of_each(visit, tmp_path):
    tab = visit("#order=copies")
    tab.press("a")
    tab.save(tmp_path / "copies.csv")
    chosen = {row["image_id"] for row in read_csv(tmp_path / "copies.csv")}
    assert chosen - {"film02", "film68"} == {"film70"} and len(chosen) == 2 and tab.text("problem") == ""
    (spared,) = {"film02", "film68"} - chosen
    tab.page.click(f"input[data-image={spared}]")
    tab.save(tmp_path / "whole.csv")
    assert "selected whole: 1" in tab.text("problem")
    tab.page.click(f"input[data-image={min(chosen)}]")
    tab.press("a")
    assert tab.text("selected") == "2 selected"


def test_search_finds_labels_and_files_acts_at_once_and_a_wrong_link_is_explained(practice, visit):
    client = client_of(practice)
    assert ids(client, text="PNEUMON") == ids(client, filters={"finding": ["pneumonia"]})
    assert ids(client, text="film07.png") == ["film07"]
    tab = visit("#split=tset")
    assert "“tset” under Split. Did you mean test?" in tab.text("problem")
    tab.page.click("#chips a")
    tab.page.wait_for_selector("#total:has-text('70')")
    tab.press("/")
    tab.page.keyboard.type("film1\na")
    tab.wait()
    assert tab.text("selected") == "10 selected"


def test_doubts_are_marked_where_the_audit_is_weak(own_copy, visit, tmp_path):
    image_ids = CuratedDataset(own_copy).rows()["image_id"]
    guesses = {"image_id": image_ids, "pneumonia": np.random.default_rng(0).random(len(image_ids))}
    pd.DataFrame(guesses).to_csv(tmp_path / "guesses.csv", index=False)
    curate.audit(own_copy, predictions=tmp_path / "guesses.csv")
    tab = visit("#order=doubt", own_copy)
    assert "weak on Pneumonia" in tab.text("notices") and "weak" in tab.page.text_content(".card")
    doubts = pd.read_parquet(own_copy / "evidence" / "audit" / "labels.parquet")
    assert shown(tab)[0] == doubts.loc[doubts["doubt"].idxmax(), "image_id"]
    tab.press("ArrowRight", "Enter")
    tab.page.wait_for_selector("#about td:has-text('audit weak')")


@pytest.mark.parametrize("viewport", [SMALL_PHONE, PHONE])
def test_on_a_phone_a_film_fits_and_the_drawer_closes_without_opening_one(visit, viewport):
    tab = visit("#order=doubt", viewport=viewport, touch=True)
    page = tab.page
    film, results = (page.locator(each).first.bounding_box() for each in (".card", "#results"))
    assert film["y"] + film["height"] <= results["y"] + results["height"]
    assert page.evaluate("document.documentElement.scrollWidth") == viewport["width"]
    tab.button("Filters").tap()
    page.locator("#facets label", has_text="Pneumonia").first.tap()
    tab.wait()
    total, drawer = (page.locator(each).bounding_box() for each in ("#total", "#facets"))
    assert total["y"] + total["height"] <= drawer["y"]
    page.touchscreen.tap(viewport["width"] - 25, film["y"] + 70)
    page.wait_for_selector("#facets", state="hidden")
    assert "image=" not in page.url
    tab.pause(1000)
    tab.button("Filters").tap()
    tab.button("Close and show 35").tap()
    tab.pause(1000)
    page.locator(".card .open").first.tap()
    assert page.wait_for_selector("#stage img").bounding_box()["height"] >= 220


def test_a_merged_and_unaudited_dataset_is_filtered_by_source_and_opened(practice, own_copy, desk, link_to):
    raw, other = shutil.copytree(practice.parent / "raw", own_copy.parent / "raw"), own_copy.parent / "other"
    for film in map(str, raw.glob("*.png")):
        cv2.imwrite(film, cv2.imread(film, cv2.IMREAD_GRAYSCALE)[::-1])
    curate.build(raw / "practice.yaml", source=raw, out=other, size=64, balance="none")
    curate.merge(own_copy, other, out=own_copy.parent / "merged")
    tab = desk(link_to(app_for(own_copy.parent / "merged")))
    tab.wait()
    assert "There is no audit" in tab.text("messages")
    tab.page.click("summary:text-is('Source')")
    (first, *_) = tick(tab, "'attribute.source'", "other")
    assert first.startswith("other")
    tab.press("ArrowRight", "Enter")
    tab.page.wait_for_selector("#stage img")
