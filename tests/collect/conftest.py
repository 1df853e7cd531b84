from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml
from pydantic import TypeAdapter

from cldiff.collect.crawl import crawl
from cldiff.collect.fetch import fetch
from cldiff.collect.settings import CollectSettings, Source
from cldiff.files import read_jsonl
from tests.collect.museums import KEY
from tests.collect.servers import Site, picture

DEFAULTS = yaml.safe_load((Path(__file__).parents[2] / "params.yaml").read_bytes())["collect"]


@dataclass
class Collected:
    problem: str | None
    rows: list
    skipped: dict
    images: list
    said: list


def limits(**changes):
    return TypeAdapter(CollectSettings).validate_python(DEFAULTS | {"gap": 0, "retries": 2} | changes)


def run(folder, source, name="one", **settings):
    """Both stages, in a workspace at `folder`."""
    source = TypeAdapter(Source).validate_python(source)
    settings = limits(**settings)
    records, out, cache = folder / "records" / name, folder / "originals" / name, folder / "cache"
    said = []
    crawl(name, source, settings, records, cache, said.append)
    problem = fetch(name, source, settings, records, out, cache).problem
    rows = read_jsonl(out / "index.jsonl")
    skipped = {row["id"]: row["reason"] for row in read_jsonl(out / "skipped.jsonl")}
    return Collected(problem, rows, skipped, [(out / row["file"]).read_bytes() for row in rows], said)


@pytest.fixture(autouse=True)
def _surroundings(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("HARVARD_API_KEY", KEY)
    monkeypatch.setenv("SMITHSONIAN_API_KEY", KEY)


@pytest.fixture
def work(tmp_path):
    return tmp_path / "workspace"


@pytest.fixture
def collect(work):
    return lambda source, **settings: run(work, source, **settings)


@pytest.fixture
def new_site():
    sites = []
    yield lambda *host: sites.append(Site(*host)) or sites[-1]
    for site in sites:
        site.close()


@pytest.fixture
def site(new_site):
    return new_site()


@pytest.fixture
def images():
    return [picture(seed) for seed in range(5)]


@pytest.fixture
def works(site, images):
    """Five works of one image each, at /img/0.jpg and so on."""
    return [[site.add(f"/img/{n}.jpg", image)] for n, image in enumerate(images)]
