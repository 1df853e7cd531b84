import pytest

from cldiff import presets
from tests.ops.workspaces import TINY, write_scans


@pytest.fixture(scope="session")
def unbuilt(installation, tmp_path_factory):
    workspace = installation.init(tmp_path_factory.mktemp("unbuilt") / "workspace")
    (workspace / "params.yaml").write_text(presets.render("demo", TINY))
    return workspace


@pytest.fixture(scope="session")
def built(unbuilt, tmp_path_factory):
    """After one `dvc repro`, which printed `output`. It has been moved since. Tests that write take `workspace`."""
    first = unbuilt.copy(tmp_path_factory.mktemp("built") / "山水 100%")
    first.output = first.run("dvc", "repro")
    first.commit()
    first.path = first.path.rename(first.path.with_name("moved"))
    return first


@pytest.fixture
def workspace(built, tmp_path):
    return built.copy(tmp_path / "workspace")


@pytest.fixture
def scans(tmp_path):
    """A folder beside the test's workspace."""
    return write_scans(tmp_path / "my scans")
