import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.color import rgb2lab, rgb2ycbcr
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from cldiff.dataset.pairs.degrade import add_noise, blur, reduce
from cldiff.dataset.tiles.augment import centre
from cldiff.evaluation.scoring import chart, metrics
from cldiff.evaluation.scoring.ground_truth import GroundTruth
from cldiff.evaluation.scoring.perceptual import Vgg
from cldiff.images.pixels import luma
from cldiff.images.reading import read_srgb
from cldiff.model.tensors import to_tensor
from tests.evaluation.helpers import set5, strokes, with_mesh, with_seal


@pytest.mark.parametrize("scale", [2, 4])
def test_set5_reductions_match_bit_for_bit(reference, scale):
    for truth, low in set5(reference, scale):
        np.testing.assert_array_equal(reduce(truth, scale), low)


@given(st.integers(0, 1000), st.integers(20, 60), st.integers(20, 60), st.floats(1, 60))
def test_psnr_and_ssim_agree_with_scikit_image(seed, height, width, noise):
    truth = strokes(seed, height, width)
    result = add_noise(truth, noise, np.random.default_rng(seed))
    ours = GroundTruth(truth).measure(result, 4)
    planes = [rgb2ycbcr(image)[4:-4, 4:-4, 0] for image in (truth, result)]
    assert ours["psnr"] == pytest.approx(peak_signal_noise_ratio(*planes, data_range=255))
    theirs = structural_similarity(*planes, data_range=255, gaussian_weights=True, use_sample_covariance=False)
    assert ours["ssim"] == pytest.approx(theirs)


def test_a_perfect_blank_result_has_finite_scores():
    blank = np.full((32, 32, 3), 200, np.uint8)
    expected = {"psnr": 100, "ssim": 1, "colour_error": 0, "grid": 0, "texture_error": 0, "weave": 1, "weave_excess": 1}
    assert GroundTruth(blank).measure(blank, 2) == pytest.approx(expected, abs=1e-6)


def test_colour_error_sees_a_cast_but_not_detail_that_reduces_away():
    grey = np.full((32, 32, 3), 119, np.uint8)  # L* is 50, where one unit of lightness is one of CIEDE2000.
    assert GroundTruth(grey).measure(grey + 5, 4)["colour_error"] == pytest.approx(1.97, abs=0.02)
    assert GroundTruth(grey).measure(grey + np.uint8([5, 0, 0]), 4)["colour_error"] > 2.5
    checks = (grey + 20 * (np.indices((32, 32)).sum(axis=0) % 2 * 2 - 1)[..., None]).astype(np.uint8)
    assert GroundTruth(grey).measure(checks, 4)["colour_error"] < 0.05


@pytest.mark.parametrize("period", [2, 4, 8, 16])
def test_grid_score_finds_a_faint_pattern_in_noise(period):
    random = np.random.default_rng(0)
    noise = random.normal(128, 8, (512, 500))
    pattern = np.tile(random.normal(0, 2, (period, period)), (512 // period, 512 // period))[:, :500]
    assert 0.7 < metrics.grid_score(noise) < 1.8
    assert metrics.grid_score(noise + pattern) > 20


def test_texture_error_prefers_other_grain_to_both_blur_and_too_much_grain():
    drawing = strokes(0, 96, 96)
    truth, other, coarse = (
        add_noise(drawing, d, np.random.default_rng(i), grey=True) for i, d in enumerate([5, 5, 20])
    )
    error = lambda result: metrics.texture_error(luma(result), luma(truth))  # noqa: E731
    assert 3 * error(other) < min(error(blur(truth, 1.5)), error(coarse))


def test_weave_is_the_ratio_of_power_near_the_axes_to_power_elsewhere():
    down, across = np.abs(np.meshgrid(np.fft.fftfreq(320), np.fft.fftfreq(256), indexing="ij"))
    near = np.minimum(down, across) < np.tan(0.15) * np.maximum(down, across)
    noise = np.random.default_rng(0).normal(128, 8, near.shape)
    woven = np.fft.ifft2(np.fft.fft2(noise) * np.where(near, 3**0.5, 1)).real
    assert metrics.ring_powers(noise) == pytest.approx(np.full((5, 2), 64), rel=0.25)
    assert metrics.weave(metrics.ring_powers(woven)) == pytest.approx(3, rel=0.1)


def test_an_added_mesh_is_an_excess_of_weave_but_real_silk_and_blur_are_not():
    paper = add_noise(np.full((128, 128, 3), 200, np.uint8), 3, np.random.default_rng(0), grey=True)
    silk = with_mesh(paper, 2)
    assert GroundTruth(paper).measure(silk, 4)["weave_excess"] > 1.5
    assert GroundTruth(silk).measure(silk, 4)["weave_excess"] == 1
    assert GroundTruth(paper).measure(blur(paper, 2), 4)["weave_excess"] < 1.05


def test_seal_error_is_the_distance_in_a_and_b_over_red_ink_alone():
    truth = with_seal(np.full((48, 48, 3), (225, 210, 180), np.uint8))
    red = (truth[..., 1] < 100)[..., None]
    (_, *true), (_, *brown) = rgb2lab(np.uint8([[200, 45, 40], [120, 70, 40]]))
    result = np.where(red, np.uint8([120, 70, 40]), np.uint8([0, 0, 255]))
    assert metrics.seal_error(result, truth) == pytest.approx(np.hypot(*np.subtract(true, brown)), rel=1e-4)
    assert metrics.seal_error(np.where(red, truth, 0), truth) == 0


@pytest.mark.parametrize("scale", [2, 4])
def test_the_chart_forgives_soft_edges_but_not_specks(scale):
    drawn = chart.chart(scale)
    assert chart.ruined(blur(drawn, scale / 2), drawn, scale) == 0
    assert chart.ruined(add_noise(drawn, 30, np.random.default_rng(0)), drawn, scale) > 0.05


def test_lpips_agrees_with_its_library_and_the_frechet_distance_with_its_formula(vgg_weights):
    vgg, images = Vgg(vgg_weights, "cpu"), (strokes(0), strokes(1))
    first, second = map(vgg.features, images)
    expected = vgg.network(*to_tensor(images).split(1), normalize=True)
    assert vgg.lpips(first, second) == pytest.approx(float(expected), rel=1e-4)
    a, b = first.covariance.numpy(), second.covariance.numpy()
    roots = np.sqrt(np.linalg.eigvals(a @ b).real.clip(0))
    expected = float((first.mean - second.mean).square().sum()) + np.trace(a + b) - 2 * roots.sum()
    assert first.frechet(second) == pytest.approx(expected, rel=1e-2)
    assert first.frechet(first) < 1e-4


def test_the_frechet_distance_sees_mesh_blur_and_noise_but_not_where_a_patch_lies(reference):
    vgg = Vgg()
    painting = read_srgb(reference / "paintings/val/ju-ran-qiushan-wendao.jpg")[400:, 200:]
    truth = painting[:160, :160]
    distance = lambda image: vgg.features(image).frechet(features)  # noqa: E731
    features = vgg.features(truth)
    faults = with_mesh(truth, 6), blur(truth, 1), add_noise(truth, 12, np.random.default_rng(0), grey=True)
    assert min(map(distance, faults)) > 2 * distance(painting[3:163, 5:165])


def test_the_test_paintings_have_their_known_weave(reference):
    planes = (luma(centre(read_srgb(path), 512)) for path in (reference / "paintings/test").iterdir())
    assert np.median([metrics.weave(metrics.ring_powers(plane)) for plane in planes]) == pytest.approx(1.37, abs=0.005)
