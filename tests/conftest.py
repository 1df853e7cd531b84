import os
import shutil
import signal
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.update(
    DO_NOT_TRACK="1",
    PREFECT_SERVER_ANALYTICS_ENABLED="false",
    MLFLOW_DISABLE_TELEMETRY="true",
    MLFLOW_MODEL_CATALOG_URI="",
    DVC_NO_ANALYTICS="1",
    CLDIFF_DEVICE=os.environ.get("CLDIFF_DEVICE", "cpu"),  # exact results are promised on a CPU alone
)
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it, and so would its children.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=20)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference():
    """The folder of paintings, peer weights, Set5 and recorded replies, which is not part of the project."""
    folder = os.environ.get("CLDIFF_REFERENCE_DATA")
    if not folder:
        pytest.skip("CLDIFF_REFERENCE_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def chromium():
    executable = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not executable:
        pytest.skip("Chromium is not on PATH")
    return executable


@pytest.fixture
def page(chromium):
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=quiet)
        yield browser.new_page(viewport={"width": 1400, "height": 900})
        browser.close()


@pytest.fixture(scope="session")
def installation(tmp_path_factory):
    """The package, built as a wheel and installed apart from the checkout."""
    from tests.ops.workspaces import ROOT, Installation, build_wheel

    return Installation(tmp_path_factory.mktemp("venv"), build_wheel(ROOT, tmp_path_factory.mktemp("wheel")))
