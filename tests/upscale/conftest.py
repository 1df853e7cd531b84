import pytest

from cldiff import Upscaler


@pytest.fixture(scope="session")
def shipped():
    """At x4, in the precision that the command uses."""
    return Upscaler.load(device="cpu")
