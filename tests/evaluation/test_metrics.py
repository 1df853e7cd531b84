import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.color import rgb2ycbcr
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from cldiff.dataset.pairs.degrade import add_noise, blur, reduce
from cldiff.evaluation.scoring import metrics
from tests.evaluation.helpers import set5, strokes


@pytest.mark.parametrize("scale", [2, 4])
def test_set5_reductions_match_bit_for_bit(reference, scale):
    for truth, low in set5(reference, scale):
        np.testing.assert_array_equal(reduce(truth, scale), low)


@given(st.integers(0, 1000), st.integers(20, 60), st.integers(20, 60), st.floats(1, 60))
def test_psnr_and_ssim_agree_with_scikit_image(seed, height, width, noise):
    truth = strokes(seed, height, width)
    result = add_noise(truth, noise, np.random.default_rng(seed))
    ours = metrics.measure(result, truth, reduce(truth, 4), 4)
    planes = [rgb2ycbcr(image)[4:-4, 4:-4, 0] for image in (truth, result)]
    assert ours["psnr"] == pytest.approx(peak_signal_noise_ratio(*planes, data_range=255))
    theirs = structural_similarity(*planes, data_range=255, gaussian_weights=True, use_sample_covariance=False)
    assert ours["ssim"] == pytest.approx(theirs)


def test_a_perfect_blank_result_has_finite_scores():
    blank = np.full((32, 32, 3), 200, np.uint8)
    expected = {"psnr": 100, "ssim": 1, "colour_error": 0, "grid": 0, "texture_error": 0}
    assert metrics.measure(blank, blank, reduce(blank, 2), 2) == pytest.approx(expected, abs=1e-6)


def test_colour_error_sees_a_cast_but_not_detail_that_reduces_away():
    grey = np.full((32, 32, 3), 119, np.uint8)  # L* is 50, where one unit of lightness is one of CIEDE2000.
    assert metrics.colour_error(grey + 5, reduce(grey, 4), 4) == pytest.approx(1.97, abs=0.02)
    assert metrics.colour_error(grey + np.uint8([5, 0, 0]), reduce(grey, 4), 4) > 2.5
    checks = (grey + 20 * (np.indices((32, 32)).sum(axis=0) % 2 * 2 - 1)[..., None]).astype(np.uint8)
    assert metrics.colour_error(checks, reduce(grey, 4), 4) < 0.05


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
    error = lambda result: metrics.texture_error(metrics.luma(result), metrics.luma(truth))  # noqa: E731
    assert 3 * error(other) < min(error(blur(truth, 1.5)), error(coarse))
