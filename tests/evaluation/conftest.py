import pytest

from tests.evaluation.helpers import write_vgg


@pytest.fixture(scope="session")
def vgg_weights(tmp_path_factory):
    return write_vgg(tmp_path_factory.mktemp("vgg") / "vgg.safetensors")
