"""Who gets in, and the command itself."""

import json
import signal
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
import pytest
from support.classes import column
from support.marking import ESSAY, TOKEN, Lab, Window, serving

OWN = {"Origin": "http://localhost"}


@pytest.fixture(scope="module")
def ana(tmp_path_factory):
    return Window(
        Lab(tmp_path_factory.mktemp("access") / "out", {"a": {"essay.md": "Mine.", "x.html": "<p>"}})
    )


def test_every_address_needs_the_token(ana):
    rules = [rule.rule for rule in ana.client.application.url_map.iter_rules()]
    assert len(rules) > 5
    for rule in rules:
        assert rule.startswith(f"/{TOKEN}/")
        for wrong in ("", "/other", f"/{TOKEN[:-1]}", f"/{TOKEN}x", "/tök"):
            response = ana.client.get(rule.replace(f"/{TOKEN}", wrong))
            assert response.status_code == 403
            assert TOKEN not in response.text


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        (OWN, 200),
        ({"Host": "127.0.0.1:9", "Origin": "http://127.0.0.1:9"}, 200),
        ({}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://localhost:81"}, 403),
        ({"Host": "other.invalid", "Origin": "http://other.invalid"}, 403),
        ({"Host": "localhost.invalid", "Origin": "http://localhost.invalid"}, 403),
    ],
)
def test_host_and_origin_are_checked(ana, headers, status):
    """The client calls the app directly, so these names are only text."""
    assert ana.client.post(f"/{TOKEN}/visit", json=ana.place, headers=headers).status_code == status
    assert ana.client.get(f"/{TOKEN}/", headers=headers).status_code == (status if headers else 200)


def test_a_student_s_file_is_only_ever_a_download(ana):
    response = ana.get("download", student="a", file="x.html")
    assert (response.data, response.mimetype) == (b"<p>", "application/octet-stream")
    assert response.headers["Content-Disposition"].startswith("attachment")
    assert response.headers["X-Content-Type-Options"] == "nosniff"
    assert ana.get("download", student="a", file="../run.json").status_code == 404
    assert ana.get("feedback/..%2Froll.json").status_code == 404


def test_the_pages_are_served_and_nothing_else_of_the_folder(ana):
    assert "Name of a" in ana.get("report.html").text
    assert "Mine." in ana.get("feedback", student=ana.rows["a"]["key"]).text
    assert ana.get("feedback/a.html").status_code == 200
    assert [ana.get(name).status_code for name in ("run.json", "marking.db", "results/a.json")] == [404] * 3


def test_a_bad_request_is_explained(ana):
    for body, cause in ((ana.place | {"question": "gone"}, "no check gone"), ({"marker": 1}, "marker")):
        response = ana.client.post(f"/{TOKEN}/visit", json=body, headers=OWN)
        assert (response.status_code, cause in response.text) == (400, True)


def score(address, work, points):
    place = urlsplit(address)
    connection = HTTPConnection(place.netloc, timeout=30)
    body = {"marker": "Ana", "window": "w", "question": ESSAY, "students": {"a": work}}
    body["edit"] = {"do": "SetPoints", "points": points}
    connection.request("POST", f"{place.path}visit", json.dumps(body), {"Origin": f"http://{place.netloc}"})
    assert json.load(connection.getresponse())["refusal"] == ""
    connection.close()


@pytest.mark.slow
def test_what_was_answered_survives_a_kill_and_a_stop_leaves_the_pages_current(fairmark, tmp_path):
    lab = Lab(tmp_path / "out", {"a": "Mine."})
    work = Window(lab).rows["a"]["work"]
    with serving(lab.path) as (process, address):
        port = urlsplit(address).port
        assert [each.laddr for each in psutil.Process(process.pid).net_connections()] == [("127.0.0.1", port)]
        assert f"Port {port} cannot be used" in fairmark("mark", lab.path, "--port", port).stderr
        score(address, work, "3")
        process.kill()
        process.wait()
    assert lab.finals() == {"a": 9}
    with serving(lab.path, "--port", port) as (process, again):
        assert again != address
        score(again, work, "1")
        process.send_signal(signal.SIGINT)
        assert (process.wait(30), process.stderr.read()) == (0, "")
    assert column(lab.path, "score") == {"a": "7"}


def test_a_folder_without_grades_is_left_alone(fairmark, tmp_path):
    process = fairmark("mark", tmp_path)
    assert (process.returncode, "holds no grades" in process.stderr) == (2, True)
    assert not any(tmp_path.iterdir())


@pytest.mark.slow
def test_no_other_command_imports_the_app():
    code = """if True:
        import importlib, sys, fairmark.cli
        for name in fairmark.cli.COMMANDS.keys() - {"mark"}:
            importlib.import_module(f"fairmark.cli.{name}")
        print(sorted({"flask", "waitress", "werkzeug", "fairmark.marking"} & sys.modules.keys()))"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
