"""DVC's experiments, and the watch on a folder of scans."""

import json
import os
import shutil

import pytest

from cldiff import presets
from cldiff.files import read_jsonl
from cldiff.workspace.hashes import contents
from tests.ops.workspaces import TINY, copy_project, ran, scan


def use_folder(workspace, path):
    sources = {"mine": {"kind": "folder", "path": path}}
    (workspace / "params.yaml").write_text(presets.render("demo", TINY | {"sources": sources}))


def fetched(workspace):
    return len(read_jsonl(workspace / "data/originals/mine/index.jsonl"))


@pytest.mark.parametrize("origin", ["wheel", "clone"])
def test_experiments_run_show_apply_and_push_with_no_scan_in_git(origin, workspace, scans, tmp_path):
    if origin == "wheel":
        (workspace / "linked").symlink_to(scans)
        use_folder(workspace, "linked")
    else:
        (workspace / "workspace.json").unlink()
        copy_project(workspace.path)
        scans = scans.rename(workspace / "my [scans]")
        use_folder(workspace, scans.name)
    workspace.run("git", "init", "--bare", tmp_path / "remote.git")
    workspace.run("git", "remote", "add", "origin", tmp_path / "remote.git")
    workspace.run("dvc", "remote", "add", "--default", "shelf", tmp_path / "shelf")

    workspace.run("dvc", "exp", "run", "--temp", "--name", "apart", "-S", "collect.gap=2", "fetch@mine")
    workspace.run("dvc", "exp", "run", "--name", "here", "dedupe")
    scan(5).save(scans / "new.png")
    workspace.run("dvc", "exp", "run", "--queue", "--name", "queued", "fetch@mine")
    workspace.run("dvc", "exp", "run", "--run-all")
    workspace.run("dvc", "queue", "stop", "--kill")
    (_, commit) = json.loads(workspace.run("dvc", "exp", "show", "--json"))
    assert {each["name"]: each["revs"][0]["error"] for each in commit["experiments"]} == dict.fromkeys(
        ["apart", "here", "queued"]
    )

    workspace.run("dvc", "exp", "apply", "apart")
    assert "gap: 2" in (workspace / "params.yaml").read_text() and fetched(workspace) == 5
    workspace.run("dvc", "exp", "apply", "queued")
    assert fetched(workspace) == 6
    assert ran(workspace.run("dvc", "repro", "fetch@mine")) == ["check"]
    workspace.run("dvc", "exp", "push", "origin", "apart", "here", "queued")
    assert workspace.run("git", "ls-remote", "origin").count("refs/exps/") == 3

    workspace.commit()
    files = sorted(scans.iterdir())
    assert len(files) == 6
    assert workspace.in_git(files) == workspace.in_git(files, tmp_path / "remote.git") == []
    assert bool(workspace.in_git([workspace.installation.packages / "cldiff/collect/crawl.py"])) == (origin == "clone")
    assert "120000" not in workspace.run("git", "ls-files", "--format=%(objectmode)")


def test_a_folder_of_scans_is_watched_and_named_when_it_has_moved(unbuilt, scans, tmp_path):
    workspace = unbuilt.copy(tmp_path / "workspace")
    use_folder(workspace, "../my scans")
    (scans / "album").mkdir()
    (scans / "album/失 [1].jpg").symlink_to("gone.jpg")
    workspace.run("dvc", "repro", "fetch@mine")
    scan(5).save(scans / "album/new.png")
    assert ran(workspace.run("dvc", "repro", "fetch@mine")) == ["check", "crawl@mine", "fetch@mine"]
    assert fetched(workspace) == 6

    scans.rename(tmp_path / "elsewhere")
    output = workspace.run("dvc", "repro", fails=True)
    assert "sources.mine.path: ../my scans does not exist. If it has moved" in output and "Errno" not in output
    assert "dvc repro --downstream dedupe" in output
    assert ran(workspace.run("dvc", "repro", "--single-item", "dedupe")) == ["dedupe"]


def test_a_folders_hashes_follow_its_names_and_content_alone(scans, tmp_path, monkeypatch):
    monkeypatch.setenv("DVC_ROOT", str(tmp_path / "workspace"))
    before = contents(scans)
    assert len(before) == 5 and contents(shutil.copytree(scans, tmp_path / "copy")) == before
    (scans / ".DS_Store").write_text("litter")
    os.mkfifo(scans / "pipe.png")
    (scans / "山.png").touch()
    assert contents(scans) == before

    status = (scans / "山.png").stat()
    (scans / "山.png").write_bytes(bytes(status.st_size))
    os.utime(scans / "山.png", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert {name for name, digest in contents(scans).items() if digest != before[name]} == {"山.png"}
