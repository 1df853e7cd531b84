import numpy as np
import onnxruntime
import pytest
import torch
from typer.testing import CliRunner

from cldiff import methods
from cldiff.cli import app
from cldiff.collect.drawing import landscape
from cldiff.model.tensors import to_tensor


def export(*arguments):
    return CliRunner().invoke(app, ["export", *map(str, arguments)])


@pytest.mark.parametrize(("scale", "texture"), [(2, 0), (4, 0.7)])
def test_onnx_runtime_gives_torchs_result_at_any_size(tmp_path, scale, texture):
    path = tmp_path / "模型.onnx"
    assert export("-o", path, "--scale", scale, "--texture", texture).exception is None
    assert b"refine.py" not in path.read_bytes()
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    network = methods.load(None, scale, device="cpu", precision=torch.float32)
    paintings = to_tensor([np.asarray(landscape(0, number, 128))[:128, :128] for number in range(3)])
    for low in (paintings[:1, :, :1, :1], paintings[:1, :, :16, :32], paintings[..., 20:95, 30:71]):
        (result,) = session.run(None, {"input": low.numpy()})
        expected = network.enlarge(low, texture=texture, seed=0).clamp(0, 1)
        np.testing.assert_allclose(result, expected, atol=0.1 / 255)
    (wide,) = session.run(None, {"input": np.zeros((1, 3, 5, 300), np.float32)})
    assert wide.shape == (1, 3, 5 * scale, 300 * scale)


@pytest.mark.parametrize(
    ("name", "options", "reason"),
    [
        ("a.pth", [], "end in .onnx"),
        ("taken.onnx", [], "exists"),
        ("a.onnx", ["--model", "bicubic"], "can be exported"),
        ("a.onnx", ["--texture", "nan"], "from 0 to 1"),
        ("a.onnx", ["--scale", "3"], "2 or 4"),
    ],
)
def test_bad_requests_are_explained(tmp_path, name, options, reason):
    (tmp_path / "taken.onnx").write_text("mine")
    assert reason in str(export("-o", tmp_path / name, *options).exception)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
