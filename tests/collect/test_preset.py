"""The museums preset through the real tools, with every service on loopback."""

import shutil

from cldiff import presets
from cldiff.collect.client import WAITS
from cldiff.collect.drawing import landscape
from cldiff.collect.records import incomplete
from cldiff.files import read_json, read_jsonl
from tests.collect import museums
from tests.collect.servers import BLOCK_PAGE, Answer, encoded
from tests.ops.workspaces import YAML, Workspace


def test_failed_sources_are_retried_by_dvc_and_the_collect_flow(installation, new_site, tmp_path):
    sources, sites = YAML(typ="safe").load(presets.render("museums"))["sources"], {}
    assert {source["kind"] for source in sources.values()} == {"smithsonian", "met", "cleveland", "wikimedia"}
    for number, (name, source) in enumerate(sources.items()):
        site = sites[name] = new_site()
        works = [[site.add(f"/img/{n}", encoded(landscape(number, n, 128), "PNG"))] for n in range(2)]
        source |= getattr(museums, source["kind"])(site, works)
    assert all(source["url"].startswith("http://127.0.0.1:") for source in sources.values())
    workspace = Workspace(tmp_path / "workspace", installation)
    Workspace(tmp_path, installation).run("cldiff", "init", "workspace")
    changes = {"sources": sources, "collect": {"gap": 0}, "dedupe": {"min_side": 64}}
    (workspace / "params.yaml").write_text(presets.render("museums", changes))

    sites["met"].faults["/img/1"] = [Answer(403, BLOCK_PAGE)]
    sites["cleveland"].faults["/cma/artworks/"] = [Answer(429, headers={"Retry-After": "3600"})]
    sites["wikimedia"].faults["/w/api.php"] = [Answer(403, BLOCK_PAGE)]
    assert "met is incomplete: 1 of 2 images were not fetched" in workspace.run("dvc", "repro", "dedupe")
    kept = read_jsonl(workspace / "data/works/works.jsonl")
    assert len(kept) == 3 and all(row["artist"].endswith("Guo Xi") and row["rights"] for row in kept)

    asked = {name: len(site.log) for name, site in sites.items()}
    workspace.run("dvc", "repro", "dedupe")
    assert len(read_jsonl(workspace / "data/works/works.jsonl")) == 6
    assert [name for name, site in sites.items() if len(site.log) > asked[name]] == ["met", "wikimedia"]
    waiting = incomplete(workspace / "data/originals" / name for name in sites)
    assert list(waiting) == ["cleveland"] and "asks us to wait" in waiting["cleveland"]

    shutil.rmtree(workspace / ".cldiff/collect" / WAITS)  # The hour passes.
    workspace.run("python", "-m", "flows", "collect")
    for name, site in sites.items():
        assert read_json(workspace / f"data/originals/{name}/status.json")["problem"] is None
        assert len(read_jsonl(workspace / f"data/originals/{name}/index.jsonl")) == 2
        assert [request.status for request in site.asked("/img")].count(200) == 2
    workspace.run("dvc", "repro", "check")
    assert {stage for stage in workspace.stale() if stage.startswith(("crawl", "fetch", "dedupe"))} == {"dedupe"}
