import gzip
import itertools
import shutil
import subprocess
import sys
import threading
from collections import Counter
from pathlib import Path

import pytest
import requests

from cldiff.collect.addresses import Guard, is_public, origin
from cldiff.collect.records import Unusable
from cldiff.errors import CLDiffError
from tests.collect import museums
from tests.collect.servers import BLOCK_PAGE, Answer, picture

SEARCH = "/cma/artworks/"


@pytest.fixture
def source(site, works):
    return museums.cleveland(site, works)


def test_says_who_it_is(site, source, collect):
    collect(source, contact="me@lab.example")
    (agent,) = {request.headers["User-Agent"] for request in site.log}
    assert agent.startswith("CLDiff/") and "me@lab.example" in agent


def test_sources_share_the_rate_of_a_host(site, works, collect):
    sources = {"a": museums.cleveland(site, works[:1]), "b": museums.smithsonian(site, works[1:2])}
    threads = [threading.Thread(target=collect, args=[s], kwargs={"name": n, "gap": 0.1}) for n, s in sources.items()]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert len(site.log) == 8 and site.log[-1].time - site.log[0].time > 0.5


def test_commons_media_keeps_to_its_bandwidth(site, collect):
    large = site.add("/img/0", picture(0, (600, 600), "PNG"))
    collect(museums.wikimedia(site, [[large], [site.add("/img/1", picture(1))]]))
    first, second = site.asked("/img")
    assert first.sent * 8 / (second.time - first.time) <= 25e6


def test_hosts_are_fetched_side_by_side(site, new_site, images, collect):
    both = threading.Barrier(2, timeout=20)

    def once_both_are_asked(request):
        both.wait()
        return images[int(request.path[1:])]

    source = museums.cleveland(site, [[new_site().add(f"/{n}", once_both_are_asked)] for n in range(2)])
    assert collect(source, retries=0).images == images[:2]


def test_nothing_unchanged_is_downloaded_twice(site, source, images, collect, work):
    def written():
        return {file: file.read_bytes() for file in work.glob("[ro]*/one/*")}

    collect(source)
    first = written()
    site.log.clear()
    collect(source)
    assert {(request.path, request.status) for request in site.log} == {(SEARCH, 304)} and written() == first

    site.routes["/img/1.jpg"] = images[1] = picture(77)
    assert collect(source, recheck_days=0).images == images
    assert [request.status for request in site.asked("/img")] == [304, 200, 304, 304, 304]

    shutil.rmtree(work / "cache")
    site.log.clear()
    assert collect(source).images == images and not site.asked("/img")


@pytest.mark.parametrize("path", [SEARCH, "/img/2.jpg"])
@pytest.mark.parametrize("fault", [Answer(429), Answer(500), Answer(503), Answer(cut=30)])
def test_passing_faults_are_retried(path, fault, site, source, images, collect):
    site.faults[path] = [fault] * 2
    got = collect(source)
    assert (got.problem, got.images) == (None, images)


def test_retry_after_is_obeyed(site, source, images, collect):
    site.faults["/img/0.jpg"] = [Answer(429, headers={"Retry-After": "1"})]
    assert collect(source).images == images
    first, second = site.asked("/img/0")
    assert second.time - first.time >= 1


def test_a_long_retry_after_stops_the_source_and_binds_the_next_run(site, source, collect):
    site.faults[SEARCH] = [Answer(429, headers={"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"})]
    for _ in range(2):
        assert "asks us to wait" in collect(source).problem
    assert len(site.log) == 1


def test_a_long_wait_binds_its_own_host_alone(site, new_site, works, images, collect):
    originals = new_site()
    throttled = originals.add("/original", Answer(429, headers={"Retry-After": "3600"}))
    got = collect(museums.wikimedia(site, [[throttled], *works]), gap=0.02)
    assert got.images == images and "asks us to wait" in got.problem and len(originals.log) == 1


@pytest.mark.parametrize(("status", "requests_made"), [(429, 3), (502, 9)])
def test_retries_are_bounded_and_a_later_run_completes(status, requests_made, site, source, images, collect):
    for n in range(5):
        site.faults[f"/img/{n}.jpg"] = [Answer(status)] * 99
    assert f"5 of 5 images were not fetched: {site.url} answered HTTP {status}" == collect(source).problem
    assert len(site.asked("/img")) == requests_made
    site.faults.clear()
    got = collect(source)
    assert (got.problem, got.images) == (None, images)


BLOCKS = [
    Answer(200, b"<?xml version='1.0'?>" + BLOCK_PAGE),
    Answer(403, BLOCK_PAGE),
    Answer(503, BLOCK_PAGE, {"cf-mitigated": "challenge"}),
]


@pytest.mark.parametrize("block", BLOCKS)
@pytest.mark.parametrize("path", ["/met/v1/objects/2", "/img/2.jpg"])
def test_a_block_stops_the_source_and_the_next_run_carries_on(block, path, site, works, images, collect, work):
    source = museums.met(site, works)
    site.faults[path] = [block]
    got = collect(source)
    assert "block" in got.problem or "refused" in got.problem
    assert site.log[-1].path == path and len(site.asked(path)) == 1
    assert not [file for file in work.rglob("*") if file.is_file() and b"Incapsula" in file.read_bytes()]
    got = collect(source)
    assert (got.problem, got.images) == (None, images)
    assert len(site.asked("/met/v1/objects/0")) == len(site.asked("/img/0")) == 1


def test_images_that_are_always_refused_do_not_hold_up_the_rest(site, works, images, collect):
    collect(museums.cleveland(site, works[:1]))
    site.routes["/img/0.jpg"] = site.routes["/img/1.jpg"] = Answer(403)
    runs = [collect(museums.cleveland(site, works), recheck_days=0).images for _ in range(3)]
    assert runs == [images[:1], images[:1], images[:1] + images[2:]]


@pytest.mark.parametrize("fault", [*BLOCKS, Answer(500), Answer(404), Answer(body=b"[]"), Answer(body=b'{"data')])
def test_a_failing_service_shrinks_nothing(fault, site, source, images, collect, work):
    collect(source)
    for path in site.routes:
        site.routes[path] = fault
    shutil.rmtree(work / "records")
    got = collect(source, recheck_days=0)
    assert got.problem and got.images == images


@pytest.mark.parametrize("fault", [Answer(cut=700), Answer(cut=700, stall=True)])
def test_a_cut_or_stalled_download_resumes(fault, site, source, images, collect):
    site.faults["/img/0.jpg"] = [fault]
    assert collect(source, timeout=0.5).images == images
    assert [(one.status, one.sent) for one in site.asked("/img/0")] == [(200, 700), (206, len(images[0]) - 700)]


def test_a_file_that_changed_between_the_parts_starts_again(site, source, images, collect):
    site.faults["/img/0.jpg"] = [Answer(body=picture(99), cut=700)]
    assert collect(source).images == images


def test_a_cut_with_no_stated_length_is_found_by_decoding(site, source, images, collect):
    site.faults["/img/0.jpg"] = [Answer(cut=1200, length=False)]
    assert collect(source).images == images


def test_a_file_that_is_damaged_at_its_source_is_skipped_and_not_retried(site, source, images, collect):
    site.routes["/img/0.jpg"] = images[0][:1200]
    got = collect(source)
    assert got.problem is None and "cut short" in got.skipped["0#1"] and len(site.asked("/img/0")) == 1


def test_a_trickle_counts_as_a_stall(site, source, collect):
    site.faults["/img/0.jpg"] = [Answer(drip=True)]
    assert "stalled" in collect(source, timeout=0.5, retries=0).skipped["0#1"]


@pytest.mark.parametrize("path", ["/met/v1/objects/3", "/img/3.jpg"])
def test_a_kill_loses_and_repeats_nothing(path, site, works, images, collect, work):
    source = museums.met(site, works)
    del site.routes["/met/v1/objects/5"]
    site.routes["/met/v1.1/search"] = {"total": 5, "objectIDs": list(range(5))}
    site.faults[path] = [Answer(cut=100, stall=True)]
    script = f"import pathlib, tests.collect.conftest as c; c.run(pathlib.Path({str(work)!r}), {source!r})"
    with subprocess.Popen([sys.executable, "-c", script], cwd=Path(__file__).parents[2]) as child:
        assert site.stalled.wait(60)
        for _ in range(3000):
            if "img" not in path or any(part.stat().st_size for part in work.rglob("*-part")):
                break
            site.closing.wait(0.01)
        child.kill()
    got = collect(source)
    assert (got.problem, got.images) == (None, images)
    answered = Counter(request.path for request in site.log if request.status != 304)
    assert [asked for asked, count in answered.items() if count > 1] == [path]
    assert sum(request.sent for request in site.asked("/img")) == sum(map(len, images))


def test_bodies_have_limits(site, source, collect):
    large = picture(0, (300, 300))
    site.routes["/img/0.jpg"], site.routes["/img/1.jpg"] = large, Answer(body=large, length=False)
    site.routes["/img/2.jpg"] = picture(0, (80, 80))
    got = collect(source, max_image_mb=0.01, max_megapixels=0.005)
    assert "max_image_mb" in got.skipped["0#1"] and "max_image_mb" in got.skipped["1#1"]
    assert "max_megapixels" in got.skipped["2#1"] and len(got.rows) == 2
    site.routes[SEARCH] = Answer(body=gzip.compress(bytes(5_000_000)), headers={"Content-Encoding": "gzip"})
    assert "max_reply_mb" in collect(source, max_reply_mb=1).problem


def test_urls_in_replies_lead_only_where_they_may(site, new_site, images, collect, tmp_path):
    inner = new_site()
    secret = inner.add("/a.jpg", images[0]).replace("127.0.0.1", "localhost")
    (tmp_path / "b.jpg").write_bytes(images[1])
    local = (tmp_path / "b.jpg").as_uri()
    hops = [
        site.add(f"/hop{n}", Answer(302, headers={"Location": url})) for n, url in enumerate([secret, local, "/hop2"])
    ]
    source = museums.cleveland(site, [[url] for url in [secret, local, str(tmp_path / "b.jpg"), *hops]])
    got = collect(source)
    assert not got.rows and not inner.log
    reasons = ["private address", "not an http", "not an http", "private address", "not an http", "too many redirects"]
    assert all(reason in got.skipped[f"{n}#1"] for n, reason in enumerate(reasons))
    assert collect(source, private_hosts=["localhost"]).images == [images[0]] * 2


def test_the_peer_is_checked_whatever_its_name_resolved_to_before(site):
    with pytest.raises(Unusable, match="private address"):
        requests.adapters.HTTPAdapter.send(Guard([], []), requests.Request("GET", site.url).prepare())
    assert not site.log


def test_which_addresses_are_public():
    private = ["10.0.0.1", "127.0.0.1", "169.254.1.1", "100.64.0.1", "0.0.0.0", "224.0.0.1", "::1", "fd00::1"]
    wrapped = ["::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::"]
    assert not any(map(is_public, itertools.chain(private, wrapped)))
    assert all(map(is_public, ["93.184.216.34", "2606:2800:220:1::1", "64:ff9b::5db8:d822"]))
    assert origin("HTTP://user@A.example:81\\@b.example/") == "http://a.example:81"


def test_another_format_is_refused(source, collect, work):
    collect(source)
    (work / "records/one/status.json").write_text('{"format": 2}')
    with pytest.raises(CLDiffError, match="has format 2"):
        collect(source)
