"""What the explore page's server answers, and the page in a real Chromium."""

import logging
from contextlib import closing

import pytest

import curate
from curate.stages.explore.server import create_app
from curate.stages.explore.showing import Showing, Subject
from curate.store import CuratedDataset
from tests.stages.explore.conftest import ODD_ID, WARD, app_for, client_of, ids, shown
from tests.stages.review.clinic import MARKUP, ORIGINAL_SIDE, read_csv, table
from tests.stages.review.ward import RARE, write_ward
from tests.web.desk import TABLET, TOKEN


def test_each_count_is_what_choosing_that_value_brings_and_agrees_with_the_ledger(practice):
    client, ledger = client_of(practice), CuratedDataset(practice).ledger()
    filters = {"finding": ["pneumonia"], "attribute.ward": ["east", ""], "split": ["train"]}
    wanted = ledger.query("status == 'kept' and pneumonia == 1 and split == 'train'")
    wanted = wanted[wanted["ward"] != WARD]
    assert ids(client, filters=filters) == wanted["image_id"].tolist() != []
    facets = client.post("/rows", json={"filters": filters}).json()["facets"]
    assert {"attribute.weight", "check", "status", "doubted", "without"} <= {facet["key"] for facet in facets}
    for facet in facets:
        kept = filters["finding"] if facet["key"] == "finding" else []
        for value in facet["values"]:
            chosen = filters | {facet["key"]: [*kept, value["value"]]}
            assert value["count"] == len(ids(client, filters=chosen)), (facet["key"], value)
    assert ids(client, text="rib FRAC") == ["film07"]
    assert ids(client, filters={"status": ["other_view"]}) == ["film69"]
    odd = client.post("/rows", json={"filters": {"hat": ["red"]}, "order": "error:", "page": 99}).json()
    assert (odd["ignored"], odd["page"], odd["total"]) == (["hat", "order=error:"], 2, 70)


def test_orders_by_doubt_by_error_and_by_copies_and_nothing_is_written(practice):
    def files():
        return {path: path.stat().st_mtime_ns for path in practice.rglob("*")}

    before, client = files(), client_of(practice, mine=practice.parent / "mine.csv")
    firsts = [ids(client, order=order)[0] for order in ("doubt", "error:audit", "error:mine")]
    assert firsts == ["film11", "film11", "film20"]
    assert sorted(ids(client, order="shuffled")) == ids(client) != ids(client, order="shuffled")
    copies = client.post("/rows", json={"order": "copies"}).json()["tiles"]
    assert [tile["image_id"] for tile in copies] == ["film02", "film68", "film04", "film70"]
    thumbnails = [client.get(f"/cases/{tile['key']}/image?thumbnail=1").content for tile in copies]
    assert thumbnails[1] != thumbnails[2] == thumbnails[3]
    assert [client.get(f"/cases/{key}/image").status_code for key in ("72", "-1", "x")] == [404] * 3
    assert files() == before


def test_every_route_is_guarded(practice):
    client = client_of(practice)
    routes = [("GET", "/"), ("GET", "/version"), ("GET", "/cases/1/image"), ("GET", "/details?image=film01")]
    routes += [("POST", path) for path in ("/rows", "/image-ids", "/table")]
    for method, path in routes:
        answers = [
            client.request(method, path, json={}, headers=headers).status_code
            for headers in ({}, {"Authorization": ""}, {"Origin": "null"}, {"Host": "other.example"})
        ]
        assert answers == [200, 403, 403, 403]


def test_corrections_are_shown_and_a_damaged_picture_is_not(own_copy):
    curate.review_import(own_copy, table(own_copy, "film11,A,pneumonia,disagree"))
    curate.review_apply(own_copy, all_splits=True)
    client = client_of(own_copy)
    assert "film11" not in ids(client, filters={"finding": ["pneumonia"]})
    assert ids(client, order="doubt")[0] != "film11"
    assert "audit is out of date" in client.get("/").text

    dataset = CuratedDataset(own_copy)
    image_id, png = next(dataset.images())
    shard = own_copy / dataset.shards()[0].path
    shard.write_bytes(shard.read_bytes().replace(png, png[:99] + bytes([png[99] ^ 1]) + png[100:]))
    key = client.get("/details", params={"image": image_id}).json()["tile"]["key"]
    assert "is damaged" in client.get(f"/cases/{key}/image?thumbnail=1").json()["detail"]


def test_the_command_prints_its_link_and_names_each_model(practice, cli, monkeypatch):
    monkeypatch.setattr("uvicorn.Server.run", lambda *_: None)
    models = [
        word for name in ("mine", "audited") for word in ("--predictions", practice.parent / f"{name}.csv")
    ]
    result = cli("explore", practice, *models, "--json").json()
    assert (result["rows"], result["models"]) == (70, ["audit", "mine", "audited"])
    assert result["url"].startswith("http://127.0.0.1:")


def test_serving_leaves_the_callers_log_open(practice, monkeypatch, tmp_path):
    monkeypatch.setattr("uvicorn.Server.run", lambda *_: None)
    with closing(logging.FileHandler(tmp_path / "study.log", mode="w")) as log:
        curate.explore(practice, on_ready=lambda _: None)
        log.handle(logging.makeLogRecord({"msg": "after the page"}))
    assert (tmp_path / "study.log").read_text() == "after the page\n"


def test_by_keyboard_a_selection_is_made_saved_and_pruned(own_copy, desk, link_to, tmp_path):
    tab = desk(link_to(app_for(own_copy)))
    assert shown(tab)[:2] == [ODD_ID, "film00"]
    tab.press("ArrowRight", "Space", "ArrowDown", "ArrowUp", "ArrowRight", "Enter")
    tab.page.wait_for_selector("#stage img")
    assert (tab.text("image-id"), tab.text("resolution")) == (
        "film00",
        f"{ORIGINAL_SIDE} × {ORIGINAL_SIDE} px",
    )
    assert MARKUP in tab.text("report") and "film01" in tab.text("about")
    tab.press("ArrowRight", "Space")

    other = desk(tab.page.url, beside=tab)
    other.page.wait_for_selector("#stage img")
    assert (other.text("image-id"), other.text("selected")) == ("film01", "2 selected")
    other.page.close()
    tab.press("Escape")
    tab.page.wait_for_selector("#results [data-image=film01]:focus")
    tab.press("n")
    assert len(shown(tab)) == 10
    tab.page.go_back()
    tab.page.wait_for_selector("#page:has-text('1 of 2')")

    assert tab.save(tmp_path / "chosen.csv") == "practice-selection.csv"
    assert [row["image_id"] for row in read_csv(tmp_path / "chosen.csv")] == [f"'{ODD_ID}", "film01"]
    curate.prune(own_copy, list=tmp_path / "chosen.csv")
    assert ids(client_of(own_copy), filters={"status": ["pruned"]}) == [ODD_ID, "film01"]
    tab.pause(3000)  # The running page notices, and its server outlives the shards that it started with.
    tab.page.wait_for_selector("text=changed the dataset")
    assert shown(tab)[:2] == ["film00", "film02"] and tab.text("selected") == "2 selected"
    tab.press("n")
    tab.page.wait_for_function("() => document.querySelector('#results img')?.naturalWidth > 0")


def test_by_touch_filters_combine_and_copies_stand_side_by_side(practice, desk, link_to):
    tab = desk(link_to(app_for(practice)), viewport=TABLET, touch=True)
    for target in ("label:has-text('Pneumonia')", "summary:has-text('Ward')", "label:has-text('injected')"):
        tab.page.locator(f"#facets {target}").first.tap()
        tab.wait()
    assert shown(tab) == [f"film{number:02}" for number in range(3, 69, 6)]
    tab.control("selectAll").tap()
    tab.page.wait_for_selector("#selected:has-text('11 selected')")
    tab.page.goto(tab.page.url.partition("#")[0] + "#order=copies")
    first, second = (tab.page.locator(".copies .card").nth(place).bounding_box() for place in (0, 1))
    assert first["y"] == second["y"] and first["x"] < second["x"]
    assert "patients" in tab.page.text_content(".copies h3")


def test_200_findings_without_images_are_a_table(ward_table, desk, link_to):
    tab = desk(link_to(app_for(ward_table)))
    tab.page.fill("[data-facet=finding] [type=search]", "sign 184")
    tab.page.click("[data-facet=finding] label >> nth=-1")
    assert shown(tab) == ["ill36"] and f"finding={RARE[184]}" in tab.page.url
    tab.page.click("#results td a")
    tab.page.wait_for_selector("#detail[open]")
    assert tab.page.locator("#about tr.present").count() == 7 and not tab.page.is_visible("#stage")
    assert not [url for url in tab.requests if "/cases/" in url]
    assert ids(client_of(ward_table), text="rare sign 184") == ["ill36"]


def test_long_ids_leave_the_labels_on_a_phone_and_an_unknown_order_is_the_first(practice, desk, link_to):
    def lengthen(route):
        answer = client_of(practice).post("/rows", json={}).json()
        answer["version"] = version
        for tile in answer["tiles"]:
            tile.update({name: "1" * 40 + tile[name] for name in ("image_id", "patient_id")})
        route.fulfill(json=answer)

    tab = desk(link_to(app_for(practice)), viewport={"width": 390, "height": 800})
    tab.wait()
    version = tab.page.evaluate("setup.version")
    tab.page.route("**/rows", lengthen)
    tab.page.goto(tab.page.url + "#layout=table&order=gone")
    labels = tab.page.locator("#results td:text-is('Pneumonia')").first.bounding_box()
    assert labels["x"] + labels["width"] <= 390
    assert tab.page.locator("#order option:checked").text_content() == "Image ID"


@pytest.fixture
def ward_table(tmp_path, monkeypatch):
    monkeypatch.setattr("curate.stages.cards.write_card", lambda dataset: None)
    monkeypatch.setattr("tests.stages.review.ward.write_noise", lambda *_: None)
    source = write_ward(tmp_path)
    curate.build(source / "ward.yaml", source=source, out=tmp_path / "ward", labels_only=True)
    return tmp_path / "ward"


def test_the_page_opens_on_a_slice(practice, desk, link_to):
    showing = Showing(Subject(practice, {}, "ward=east & pneumonia=present & split=train"))
    dataset, catalogue = CuratedDataset(practice), showing.catalogue
    tab = desk(link_to(create_app(showing, TOKEN)) + showing.opening_view)
    wanted = dataset.rows().query("ward == 'east' and pneumonia == 1 and split == 'train'")
    assert shown(tab) == wanted["image_id"].tolist() != []
    with pytest.raises(curate.UsageError, match=r"ward must be one of .*east.*; got 'west'"):
        catalogue.add_slice("ward=west")
