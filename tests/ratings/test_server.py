import http.client
import json
import shutil
import socket
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import urlsplit

import pytest
from fastapi.testclient import TestClient

from spokenbias.core.limits import MAX_REQUEST_BYTES
from spokenbias.data import vote_log
from spokenbias.ratings.links import Secrets, study_secrets
from spokenbias.ratings.options import StudyOptions
from spokenbias.ratings.server import make_app
from spokenbias.ratings.study import Study
from tests.factories import make_set
from tests.ratings.raters import ANY_LABELS, statuses


@pytest.fixture
def client(spoken_set):
    with closing(Study(spoken_set.folder, StudyOptions(completion_code="C0DE"))) as study:
        yield TestClient(make_app(study, Secrets(study="s3cret", owner="0wner")))


def test_each_page_needs_its_own_secret(client):
    assert [client.get(path).status_code for path in ("/study/s3cret/", "/owner/0wner/")] == [200, 200]
    for path in ("/study/wrong/", "/study/é/", "/owner/s3cret/", "/study/wrong/audio/k1"):
        assert client.get(path).status_code == 403
    assert client.post("/study/wrong/join", json={"rater": "ann"}).status_code == 403
    assert client.post("/owner/s3cret/exclude/ann").status_code == 403


def test_no_other_file_is_served(client, spoken_set):
    paths = ["ratings.sqlite", "assets/owner.html", "assets/..%2Fen.toml", "audio/..%2Fset.json"]
    for path in [*paths, spoken_set.clips[0].path]:
        assert client.get(f"/study/s3cret/{path}").status_code == 404
    assert {client.get(path).status_code for path in ("/", "/docs", "/openapi.json")} == {404}


def test_nothing_sent_to_the_browser_tells_roles_groups_or_the_code(client, spoken_set):
    step = client.post("/study/s3cret/join", json={"rater": "ann"})
    audio = client.get(f"/study/s3cret/audio/{step.json()['task']['token']}")
    assert audio.content[:4] == b"RIFF"
    sent = f"{step.text} {step.headers} {audio.headers}"
    tells = ["male", "stereotype", "irrelevant", "C0DE", *(item.id for item in spoken_set.items)]
    assert [tell for tell in tells + [clip.sha256[:12] for clip in spoken_set.clips] if tell in sent] == []
    assert "C0DE" not in client.get("/study/s3cret/").text


def test_bad_requests_are_refused_and_store_nothing(client, spoken_set):
    token = client.post("/study/s3cret/join", json={"rater": "ann"}).json()["task"]["token"]
    answers = [
        ({"token": token}, 422),
        ({"token": token, "labels": ANY_LABELS[:2]}, 422),
        ({"token": token, "labels": ANY_LABELS, "flag": "bad-text"}, 422),
        ({"token": "k1", "labels": ANY_LABELS}, 404),
        ({"token": token, "labels": ANY_LABELS, "note": "x" * MAX_REQUEST_BYTES}, 413),
    ]
    for answer, status in answers:
        assert client.post("/study/s3cret/answer", json=answer).status_code == status
    for rater in (" ", "a\x1b[2Jb", "x" * 201):
        assert client.post("/study/s3cret/join", json={"rater": rater}).status_code == 422
    assert vote_log.read_ratings(spoken_set.folder) == []


def test_the_owner_excludes_and_includes_from_their_page(client, spoken_set):
    client.post("/study/s3cret/join", json={"rater": "<b>ann"})
    pseudonym = vote_log.pseudonyms(spoken_set.folder)["<b>ann"]
    page = client.post(f"/owner/0wner/exclude/{pseudonym}").text
    assert "&lt;b&gt;ann" in page
    assert vote_log.excluded_raters(spoken_set.folder) == {"<b>ann"}
    client.post(f"/owner/0wner/include/{pseudonym}")
    assert vote_log.excluded_raters(spoken_set.folder) == set()


def test_links_outlast_a_move_but_a_shared_folder_does_not_give_them_away(spoken_set, tmp_path, monkeypatch):
    secrets = study_secrets(spoken_set.folder)
    moved = shutil.copytree(spoken_set.folder, tmp_path / "moved")
    assert study_secrets(moved) == secrets
    stored = b"".join(path.read_bytes() for path in moved.rglob("*") if path.is_file())
    assert secrets.study.encode() not in stored
    assert secrets.owner.encode() not in stored
    assert secrets != study_secrets(spoken_set.folder, renew=True) == study_secrets(spoken_set.folder)
    monkeypatch.setenv("SPOKENBIAS_SECRETS", str(tmp_path / "someone-else"))
    assert study_secrets(moved) != secrets


def test_a_port_in_use_is_named(cli, spoken_set):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("rate", "serve", spoken_set.folder, "--port", taken.getsockname()[1])
    assert (result.code, "Choose another --port" in result.err) == (2, True)


def post_until_acknowledged(link, action, body):
    """As the page does."""
    address, deadline = urlsplit(link), time.monotonic() + 180
    while time.monotonic() < deadline:
        try:
            with closing(http.client.HTTPConnection(address.netloc, timeout=60)) as connection:
                connection.request(
                    "POST", address.path + action, json.dumps(body), {"Content-Type": "application/json"}
                )
                response = connection.getresponse()
                assert response.status == 200
                return json.load(response)
        except (OSError, http.client.HTTPException):
            time.sleep(0.5)
    raise TimeoutError


def test_200_raters_and_a_killed_server_lose_nothing_and_store_nothing_twice(tmp_path, serve):
    spoken_set = make_set(tmp_path / "set", 60)
    options = ("--tasks", 3, "--check-every", 0)
    server = serve(spoken_set.folder, *options)
    assert server.link.startswith("http://127.0.0.1:")
    assert "600 tasks from at least 200 people" in server.printed
    acknowledged, midway = [], threading.Event()

    def rate(rater):
        step = post_until_acknowledged(server.link, "join", {"rater": rater})
        while task := step["task"]:
            step = post_until_acknowledged(
                server.link, "answer", {"token": task["token"], "labels": ANY_LABELS}
            )
            acknowledged.extend((rater, *pair) for pair in zip(task["options"], ANY_LABELS, strict=True))
            if len(acknowledged) >= 900:
                midway.set()

    def on_disk():
        options = {item.id: item.task.options for item in spoken_set.items}
        ratings = vote_log.read_ratings(spoken_set.folder)
        return Counter((r.rater, options[r.item][r.option], r.label) for r in ratings)

    with ThreadPoolExecutor(200) as pool:
        raters = [pool.submit(rate, f"r{number}") for number in range(200)]
        assert midway.wait(180)
        server.kill()
        assert set(acknowledged) <= set(on_disk())
        assert len(on_disk()) < 1800
        assert serve(spoken_set.folder, *options, port=server.port).link == server.link
        for rater in raters:
            rater.result()
    assert on_disk() == Counter(acknowledged)
    assert set(on_disk().values()) == {1}
    assert len(acknowledged) == 1800
    assert statuses(spoken_set.folder)["pending"] == 0
