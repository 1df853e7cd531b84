"""workspace.json, which tells whether a workspace's copies of the pipeline are still the package's."""

from pathlib import Path

from cldiff.errors import CLDiffError
from cldiff.files import read_json, sha256, write_json
from cldiff.template import ROOT

FORMAT = 2
"""Format 1 linked to the package and to the inputs."""
STAMP = "workspace.json"


def pipeline_files() -> dict[str, str]:
    """The SHA-256 of each file that states the pipeline, and so must follow the package when it is upgraded."""
    paths = [ROOT / "dvc.yaml", ROOT / "prefect.yaml", *sorted(ROOT.glob("flows/*.py"))]
    return {path.relative_to(ROOT).as_posix(): sha256(path) for path in paths}


def stamped(workspace: Path) -> dict[str, str]:
    """`pipeline_files` as they were when the workspace took them."""
    try:
        stamp = read_json(workspace / STAMP)
        version, files = stamp["format"], dict(stamp["files"])
    except (ValueError, KeyError, TypeError):
        raise CLDiffError(f"{workspace / STAMP} is damaged; restore it with `git restore {STAMP}`") from None
    if version not in range(1, FORMAT + 1):
        raise CLDiffError(f"{workspace / STAMP} has format {version}, and this cldiff reads up to {FORMAT}; upgrade it")
    return files


def stamp(workspace: Path) -> None:
    write_json(workspace / STAMP, {"format": FORMAT, "files": pipeline_files()})


def check_current(workspace: Path = Path()) -> None:
    if (workspace / STAMP).exists() and stamped(workspace) != pipeline_files():
        raise CLDiffError("the installed cldiff has another pipeline than this workspace; run `cldiff init .` here")
