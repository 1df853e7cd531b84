import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file

from cldiff.dataset.pairs.degrade import reduce
from cldiff.dataset.tiles.store import read_png
from cldiff.evaluation.sparse.learn import learn
from cldiff.methods import load
from cldiff.methods.sparse import patches
from cldiff.methods.sparse.asds import LEARNED
from cldiff.methods.sparse.dictionary import Coder, Dictionary, training_patches
from cldiff.methods.sparse.solver import SparseMethod
from cldiff.model.tensors import to_tensor
from tests.evaluation.helpers import enlarged, psnr, strokes


def plane(height=30, width=44):
    return torch.from_numpy(strokes(0, height, width)[..., 1]).float()


def test_averaging_undoes_extraction():
    image = plane()
    torch.testing.assert_close(patches.Averager(image)(patches.extract(image)), image)


def test_neighbours_are_those_of_a_plain_search():
    image = 255 * torch.rand(44, 20, generator=torch.Generator().manual_seed(0))
    found, every = patches.Neighbours.find(image, 1000), patches.extract(image, 1)
    places = torch.cartesian_prod(torch.arange(39), torch.arange(15))
    for number, own in enumerate(torch.where((places % 2 == 0).all(dim=1))[0]):
        reach = (places - places[own]).abs().amax(dim=1)
        distance = (every - every[own]).square().mean(dim=1)
        distance[(reach == 0) | (reach > patches.SEARCH)] = torch.inf
        assert set(found.index[number].tolist()) == set(distance.argsort()[: patches.SIMILAR].tolist())
        torch.testing.assert_close(found.weight[number], torch.softmax(-distance[found.index[number]] / 1000, 0))


def test_each_patch_is_coded_in_its_own_basis_without_loss():
    image = plane()
    dictionary = Dictionary.learn(*training_patches([image], 1000), clusters=5, rounds=3)
    coder, rows = Coder(dictionary, image), patches.extract(image) / 255
    codes = coder.encode(rows)
    expected = torch.einsum("np,npa->na", rows, dictionary.bases[coder.labels])
    torch.testing.assert_close(codes.flatten(0, 1)[coder.slot_of_patch], expected)
    torch.testing.assert_close(coder.decode(codes), rows)


@pytest.mark.parametrize("name", ["asds", "ncsr"])
@pytest.mark.parametrize("scale", [2, 4])
def test_the_prior_improves_on_back_projection_and_the_result_reduces_to_its_input(name, scale):
    truth, method = strokes(0, 64, 72), load(name, scale)
    projection_alone = SparseMethod(scale, method.device, method.prior, rounds=0, iterations=0)
    assert psnr(method, truth) > psnr(projection_alone, truth) + 0.5
    low = reduce(truth, scale)
    assert np.abs(reduce(enlarged(method, low), scale) - low.astype(float)).mean() < 0.3


@pytest.mark.parametrize("name", ["asds", "ncsr"])
def test_a_result_repeats_and_does_not_depend_on_its_batch(name):
    method, low = load(name, 2), to_tensor([strokes(0, 9, 13), strokes(1, 9, 13)])
    assert torch.equal(method.enlarge(low, texture=0, seed=0)[1:], method.enlarge(low[1:], texture=0, seed=0))


@pytest.mark.parametrize("name", ["asds", "ncsr"])
def test_the_iteration_stays_bounded_on_pure_noise(name):
    low = torch.rand(1, 1, 16, 16, generator=torch.Generator().manual_seed(0)).round().expand(1, 3, 16, 16)
    assert (load(name, 2).enlarge(low, texture=0, seed=0) - 0.5).abs().max() < 2


@pytest.mark.parametrize("name", ["asds", "ncsr"])
@pytest.mark.parametrize("scale, gain", [(2, 2), (4, 1)])
def test_a_photograph_gains_decibels_over_bicubic(reference, name, scale, gain):
    """benchmarks/baselines.py scores the whole of Set5."""
    truth = read_png(reference / "benchmarks/Set5/HR/bird.png")[48:240, 48:240]
    assert psnr(load(name, scale), truth) > psnr(load("bicubic", scale), truth) + gain


def test_learning_gives_tensors_like_those_that_are_shipped(tmp_path):
    (tmp_path / "images").mkdir()
    Image.fromarray(strokes(0, 256, 256)).save(tmp_path / "images/a.png")
    learn(tmp_path / "images", tmp_path / "learned.safetensors")
    learned, shipped = load_file(tmp_path / "learned.safetensors"), load_file(LEARNED)
    assert {name: value.shape for name, value in learned.items()} == {n: value.shape for n, value in shipped.items()}
    for tensors in (learned, shipped):
        bases, filters = tensors["bases"].float(), tensors["filters"]
        assert (bases @ bases.mT - torch.eye(36)).abs().max() < 0.002
        assert (filters[:, 4] - 1).abs().max() < 1e-5 and filters.sum(dim=1).abs().max() < 1e-5
