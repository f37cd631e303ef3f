"""The real command, as a browser or another site would reach it."""

import sys
from io import BytesIO

import pytest
from PIL import ExifTags, Image


def decide_first(server, species):
    [card] = server.call("queue").json()["cards"]
    server.call("decide", frames=card["frames"], species=species).raise_for_status()
    return card["name"]


def test_it_answers_only_its_own_page_and_only_for_its_photos(trip, serve):
    server = serve(trip.table)
    [card] = server.call("queue").json()["cards"]
    decision = {"frames": card["frames"], "species": "Planted"}
    photo = f"photo/{card['id']}/full"
    for foreign in [
        {"Host": "example.org"},
        {"Host": "localhost.example.org"},
        {"Origin": "https://example.org"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ]:
        assert server.client.get(photo, headers=foreign).status_code == 403
        assert server.client.post("api/decide", json=decision, headers=foreign).status_code == 403
    as_a_form = {"Content-Type": "text/plain"}
    assert server.client.post("api/decide", json=decision, headers=as_a_form).status_code == 403

    for path in ["results.csv", card["name"], "photo/results.csv/full", "..%2Fserver.py", "reference/x"]:
        assert server.client.get(path).status_code == 404
    for mistake in [{}, {"frames": 3}, decision | {"species": ""}, decision | {"box": [0, 0, 9999, 9]}]:
        assert server.call("decide", **mistake).status_code == 400
    assert trip.decided() == {}

    response = server.client.get(photo)
    image = Image.open(BytesIO(response.content))
    assert list(image.size) == card["size"]
    assert ExifTags.IFD.GPSInfo not in image.getexif()
    assert "frame-ancestors 'none'" in response.headers["Content-Security-Policy"]


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process on Windows")
def test_a_decision_outlasts_a_kill_and_ctrl_c_writes_the_table(trip, serve):
    server = serve(trip.table)
    before_the_kill = decide_first(server, "One")
    server.kill()

    server = serve(trip.table)
    before_ctrl_c = decide_first(server, "Two")
    assert server.interrupt() == 0
    lines = trip.lines()
    assert [lines[name]["species"] for name in (before_the_kill, before_ctrl_c)] == ["One", "Two"]


def test_a_missing_table_is_a_wrong_call(holotype, tmp_path):
    assert "There is no table" in holotype("review", tmp_path / "results.csv", code=2).stderr
