"""The server's guards, what it tells a reader, and what outlives it."""

import json
import re
import signal
import socket
import sqlite3
import threading
from contextlib import closing, suppress
from itertools import cycle
from urllib.parse import urlsplit

import cv2
import httpx
import numpy as np
import pytest
from fastapi.testclient import TestClient

import curate
from curate.web import server
from tests.stages.review.clinic import ORIGINAL_SIDE, STORED_SIDE, app_for, draw, entry, opinion, stored

ORIGIN = "http://127.0.0.1:8000"


def client_of(folder, reader="A", simulated=True):
    """A client that calls the application in this process, with no socket."""
    cases = draw(folder, 2, 1).cases
    app = app_for(folder, cases, reader, simulated)
    return TestClient(app, base_url=ORIGIN, headers={"Authorization": "Bearer secret"}), cases


def post(client, *verdicts, **others):
    return client.post("/journal", json={"verdicts": verdicts, **others})


def test_every_route_refuses_a_missing_token_other_origins_and_other_hosts(clinic):
    client, (case, *_) = client_of(clinic)
    assert post(client, opinion(case)).status_code == 200
    paths = ["/", "/journal", f"/cases/{case.key}/image", f"/cases/{case.key}/report"]
    refused = [
        *({"Authorization": value} for value in ("", "Bearer ", "Bearer secre", "Bearer secrets")),
        *({"Origin": value} for value in ("http://other.example", "http://127.0.0.1:8001", "null")),
        *({"Host": value} for value in ("other.example:8000", "127.0.0.1.example", "localhost.example")),
        *({"Sec-Fetch-Site": value} for value in ("cross-site", "same-site")),
    ]
    for path in paths:
        assert client.get(path, headers={"Origin": ORIGIN}).status_code == 200
        assert [client.get(path, headers=headers).status_code for headers in refused] == [403] * len(refused)
    for headers in refused:
        response = client.post("/journal", json={"verdicts": [opinion(case)]}, headers=headers)
        assert response.status_code == 403
        assert "access-control-allow-origin" not in response.headers
    assert len(stored(clinic)) == 1


def test_the_link_opens_from_a_message_and_through_a_tunnel(clinic):
    client, _ = client_of(clinic)
    clicked = {"Authorization": "", "Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    page = client.get("/?token=secret", headers={**clicked, "Host": "localhost:9999"})
    assert page.status_code == 200
    assert page.headers["content-security-policy"] == "frame-ancestors 'none'"
    assert "set-cookie" not in page.headers
    assert client.get("/?token=é", headers=clicked).status_code == 403
    assert client.get("/docs").status_code == 404


def test_the_page_names_no_image_score_sample_report_or_outside_asset(clinic):
    client, cases = client_of(clinic)
    page = client.get("/").text
    setup = json.loads(re.search(r'id="setup" type="application/json">(.*?)</script>', page)[1])
    assert {tuple(sorted(case)) for case in setup["cases"]} == {
        ("age", "hasReport", "key", "labels", "sex", "view")
    }
    assert not [case.image_id for case in cases if case.image_id in page]
    assert not re.search(r"doubt|probabilit|stratum|audit|queue|random|https?://", json.dumps(setup))
    assert not re.search(r"https?://", page)


def test_a_reader_neither_sees_nor_undoes_anothers_verdicts(clinic):
    (first, (case, *_)), (second, _) = client_of(clinic, "Dr A"), client_of(clinic, "Dr B")
    verdict = opinion(case, note="mine")
    post(first, verdict)
    assert second.get("/journal").json() == {"verdicts": [], "undos": [], "report_checks": []}
    assert post(second, undos=[entry(verdict_id=verdict["id"])]).status_code == 409
    assert post(second, verdict).status_code == 409
    resumed = client_of(clinic, "dr a")[0].get("/journal").json()
    assert ([v["note"] for v in resumed["verdicts"]], resumed["undos"]) == (["mine"], [])
    assert client_of(clinic, "Dr A", simulated=False)[0].get("/journal").json()["verdicts"] == []


def test_a_report_is_given_only_after_the_readers_own_verdict(clinic):
    (first, (case, *_)), (second, _) = client_of(clinic, "A"), client_of(clinic, "B")
    post(first, opinion(case))
    assert "FINDINGS" in first.get(f"/cases/{case.key}/report").json()
    assert second.get(f"/cases/{case.key}/report").status_code == 403


def test_a_verdict_sent_twice_is_stored_once_and_a_faulty_batch_not_at_all(clinic):
    client, (case, other, *_) = client_of(clinic)
    verdict = opinion(case)
    assert [post(client, verdict).json()["verdicts"] for _ in range(2)] == [1, 0]
    for fault in ({"answer": "disagree"}, {"reading": None}, {"case": "0" * 16}, {"reader": "B"}):
        assert post(client, opinion(other), opinion(other) | fault).status_code in (409, 422)
    assert post(client, opinion(other, ["no_finding", "pneumonia"])).status_code == 409
    assert len(stored(clinic)) == 1


def test_the_original_is_shown_where_it_can_be_reached_and_a_reduced_copy_is_owned_up_to(clinic, tmp_path):
    def shown():
        client, (case, *_) = client_of(clinic)
        response = client.get(f"/cases/{case.key}/image")
        image = cv2.imdecode(np.frombuffer(response.content, np.uint8), cv2.IMREAD_UNCHANGED)
        return len(image), response.headers["x-original"]

    assert shown() == (ORIGINAL_SIDE, "1")
    (tmp_path / "emptied").mkdir()
    for source, cause in (("gone", "cannot be reached"), ("emptied", "are gone")):
        (clinic / ".curate" / "local.json").write_text(json.dumps({"source": str(tmp_path / source)}))
        assert shown() == (STORED_SIDE, "0")
        pack = curate.review_export(clinic, out=tmp_path / f"{source}.zip")
        assert pack["originals"] == 0
        assert cause in pack["warnings"][-1]


def test_it_binds_to_loopback_and_explains_a_port_in_use(clinic, cli):
    with server.listen(0) as listener:
        host, port = listener.getsockname()
        assert (listener.family, host) == (socket.AF_INET, "127.0.0.1")
        outcome = cli("review", "serve", clinic, "--reader", "A", "--port", port)
    assert outcome.exit_code == 2
    assert f"Port {port} cannot be used" in outcome.stderr


def test_every_acknowledged_verdict_survives_kill_9(clinic, serve):
    running = serve(clinic, "A")
    link, cases = urlsplit(running.url), draw(clinic).cases
    assert link.hostname == "127.0.0.1"
    acknowledged, enough = [], threading.Event()

    def connect(url):
        link = urlsplit(url)
        headers = {"Authorization": f"Bearer {link.query.removeprefix('token=')}"}
        return httpx.Client(base_url=f"http://{link.netloc}", headers=headers, trust_env=False, timeout=120)

    def keep_posting():
        try:
            with connect(running.url) as client, suppress(httpx.TransportError):
                for case in cycle(cases):
                    verdict = opinion(case)
                    post(client, verdict).raise_for_status()
                    acknowledged.append(verdict["id"])
                    if len(acknowledged) >= 30:
                        enough.set()
        finally:
            enough.set()

    writers = [threading.Thread(target=keep_posting) for _ in range(3)]
    for writer in writers:
        writer.start()
    enough.wait()
    running.process.send_signal(signal.SIGKILL)
    for writer in writers:
        writer.join()
    assert running.process.wait() == -signal.SIGKILL
    assert len(acknowledged) >= 30

    restarted = serve(clinic, "A", "--port", link.port)
    with connect(running.url) as stale, connect(restarted.url) as client:
        assert stale.get("/journal").status_code == 403
        assert set(acknowledged) <= {verdict["id"] for verdict in client.get("/journal").json()["verdicts"]}


def test_the_database_refuses_changes_and_a_newer_or_damaged_one_is_left_alone(clinic):
    client, (case, *_) = client_of(clinic)
    post(client, opinion(case))
    path = clinic / "reviews" / "reviews.sqlite"
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        for statement in ("DELETE FROM verdicts", "UPDATE verdicts SET simulated = 0"):
            with pytest.raises(sqlite3.IntegrityError, match="append-only"):
                database.execute(statement)
        assert database.execute("PRAGMA user_version").fetchone() == (2,)
        database.execute("PRAGMA user_version = 3")
    for content, message in ((path.read_bytes(), "Upgrade curate"), (b"not a database" * 99, "is damaged")):
        path.write_bytes(content)
        with pytest.raises(curate.DataError, match=message):
            draw(clinic)
        assert path.read_bytes() == content
