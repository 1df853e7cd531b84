"""`cldiff sources`, against the loopback services."""

import json
import re
import socket
import tempfile
from pathlib import Path

import pytest
import yaml
from typer.testing import CliRunner

from cldiff.cli import app
from tests.collect import conftest, museums
from tests.collect.servers import BLOCK_PAGE, Answer, picture
from tests.collect.test_archive import zipped
from tests.collect.test_iiif import manifest, service

PARAMS = yaml.safe_load((Path(__file__).parents[2] / "params.yaml").read_bytes())
SERVICES = ["met", "cleveland", "smithsonian", "smithsonian_api", "harvard", "princeton", "wikimedia", "baidu"]


@pytest.fixture
def command(work, tmp_path, monkeypatch):
    """Gives the exit status and the output, having checked that no file was changed or left."""
    work.mkdir()
    (tmp_path / "temporary").mkdir()
    monkeypatch.chdir(work)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))

    def files():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    def command(sources, *arguments):
        params = PARAMS | {"sources": sources, "collect": PARAMS["collect"] | {"gap": 0}}
        (work / "params.yaml").write_text(json.dumps(params))
        before = files()
        result = CliRunner().invoke(app, ["sources", *arguments])
        assert files() == before
        return result.exit_code, f"{result.output}{result.exception or ''}"

    return command


def test_every_kind_gives_one_image(new_site, command, tmp_path):
    sites, sources = {kind: new_site() for kind in SERVICES}, {}
    for kind, site in sites.items():
        urls = [site.add(f"/img/{n}", picture(n)) for n in range(4)]
        sources[kind] = getattr(museums, kind)(site, [urls[:2], urls[2:]])
    site = new_site()
    (tmp_path / "scans").mkdir()
    (tmp_path / "scans/a.jpg").write_bytes(picture(0))
    page = site.add("/page", f"<img alt='a\x1b[2Jb' src='{site.add('/a.jpg', picture(0))}'>".encode())
    sources |= {
        "iiif": {"kind": "iiif", "url": site.add("/m", manifest(3, ("x", service(site, 3, maxWidth=100))))},
        "gallery": {"kind": "gallery", "url": page, "accept_unlicensed": True},
        "archive": {"kind": "archive", "url": site.add("/a.zip", zipped({"a.jpg": picture(0)}))},
        "folder": {"kind": "folder", "path": str(tmp_path / "scans")},
        "sample": {"kind": "sample", "size": 64},
    }
    status, output = command(sources)
    assert status == 0 and [line for line in output.splitlines() if line[0] != " "] == [f"{n}: ok" for n in sources]
    assert output.count("48 x 40 px, JPEG") == 11 and "150 x 110 px, PNG" in output
    assert "Attributed to Guo Xi" in output and "\x1b" not in output and museums.KEY not in output
    assert all(len(site.asked("/img")) == 1 for site in sites.values()) and not sites["met"].asked("/met/v1/objects/1")


def test_each_failure_has_its_reason_without_the_key(new_site, command, images):
    def served(kind, path, answer):
        site = new_site()
        source = getattr(museums, kind)(site, [[site.add("/img/0", images[0])]])
        site.routes[path] = answer
        return source

    echo = json.dumps({"error": f"the key {museums.KEY} has expired"}).encode()
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        down = {"kind": "harvard", "url": f"http://127.0.0.1:{unheard.getsockname()[1]}", "accept_terms": True}
        cases = {
            "down": (down, "Connection refused"),
            "key": (served("harvard", "/ham/object", Answer(401, echo)), "the key REDACTED has expired"),
            "retired": (served("met", "/met/v1.1/search", Answer(410, b'{"message": "Use v2"}')), "410 .*Use v2"),
            "blocked": (served("met", "/img/0", BLOCK_PAGE), "web page in place of the data"),
            "busy": (served("wikimedia", "/img/0", Answer(429, headers={"Retry-After": "600"})), "429.* wait 600 s"),
            "closed": (museums.cleveland(new_site(), []), "no usable images; 0: not CC0"),
            "absent": ({"kind": "folder", "path": "absent"}, "does not exist"),
        }
        status, output = command({"fine": {"kind": "sample", "size": 64}} | {n: case[0] for n, case in cases.items()})
    assert status == 1 and "fine: ok" in output and "7 of 8 sources failed" in output and museums.KEY not in output
    for name, (_, reason) in cases.items():
        assert re.search(f"{name}: FAILED\n  reason  .*{reason}", output), name


def test_only_the_named_sources_are_tried(site, works, command):
    sources = {"met": museums.met(site, works), "drawn": {"kind": "sample", "size": 64}}
    assert command(sources, "drawn")[0] == 0 and not site.log
    assert command(sources, "mte") == (1, "params.yaml has no source mte; it has: met, drawn")


def test_a_recorded_wait_binds_and_a_slow_image_is_given_up(site, new_site, works, command, work):
    waiting = museums.cleveland(other := new_site(), works)
    other.faults["/cma/artworks/"] = [Answer(429, headers={"Retry-After": "3600"})]
    conftest.run(work, waiting)
    (work / ".cldiff").mkdir()
    (work / "cache").rename(work / ".cldiff/collect")
    site.faults["/img/0.jpg"] = [Answer(drip=True)]
    status, output = command({"waiting": waiting, "slow": museums.cleveland(site, works)}, "--seconds", "2")
    assert status == 1 and "asks us to wait 3" in output and "time ran out" in output and len(other.log) == 1
