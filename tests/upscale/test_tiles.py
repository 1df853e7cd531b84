import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st

from cldiff import CLDiffError, Upscaler
from cldiff.model import weights
from cldiff.upscale.channels import Source
from cldiff.upscale.tiles import Box, Tiling
from tests.upscale.helpers import Blur, Nearest, distance, doubled, noise, smooth


@settings(max_examples=150)
@given(
    st.integers(1, 700), st.integers(1, 700), st.sampled_from([1, 8, 16, 64]), st.integers(0, 50), st.integers(16, 500)
)
def test_tiles_cover_the_image_once_within_the_budget(height, width, align, margin, side):
    tiling = Tiling(height, width, align, margin)
    covered = np.zeros((height, width), int)
    for tile in tiling.cut(tiling.whole, side):
        window = tiling.window(tile)
        covered[tile.slices()] += 1
        assert tile.area > 0
        assert window.top % align == window.left % align == 0
        assert window.area <= (-(-side // align) * align + 2 * tiling.margin) ** 2
        assert window.top <= max(tile.top - margin, 0) and window.right >= min(tile.right + margin, width)
    assert (covered == 1).all()


@pytest.mark.parametrize("shape", [(1000, 12000), (12000, 1000), (100, 120000), (120000, 100)])
def test_scrolls_waste_little_on_overlap(shape):
    tiling = Tiling(*shape, 16, 32)
    assert sum(tiling.window(tile).area for tile in tiling.cut(tiling.whole, 448)) < 1.26 * tiling.whole.area


@given(st.integers(1, 120), st.integers(1, 120), st.integers(1, 4), st.integers(16, 64), st.integers(0, 2**64 - 1))
@example(1, 1, 3, 16, 0)
@example(1, 100, 4, 16, 0)
@example(100, 1, 2, 16, 0)
def test_any_tiling_gives_the_untiled_result(height, width, channels, tile, seed):
    image = noise(height, width, channels, dtype=np.uint16)
    image[height // 3 :, width // 3 :, -1] = 0
    tiled, whole = (Upscaler(Blur(), tile=side)(image, seed=seed) for side in (tile, 1000))
    assert tiled.shape == (2 * height, 2 * width, channels)
    assert distance(tiled, whole) <= 1


@pytest.mark.parametrize("texture", [0, None])
@pytest.mark.parametrize("scale", [2, 4])
def test_shipped_models_show_no_trace_of_tiles(shipped, scale, texture):
    image = drawing(150, 210)
    small, whole = (Upscaler(shipped.models, scale, tile=tile)(image, texture=texture, seed=3) for tile in (80, 256))
    assert distance(small, whole) <= 1


@pytest.mark.parametrize("scale", [1.5, 8])
def test_a_part_from_shipped_models_is_that_of_a_larger_part(shipped, scale):
    rendering, edge = shipped.at(scale).render(Source(drawing(150, 210))), round(80 * scale)
    part = Box(edge, edge, edge + 40, edge + 40)
    assert distance(rendering.read(part), rendering.read(part.grown(100))[100:140, 100:140]) <= 1


def drawing(height, width):
    image = smooth(height, width) + noise(height, width, 1) // 10
    image[40:90:5, 30:170] = image[100:, 120:] = 25
    return image


@pytest.fixture
def two_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(before)


def test_two_tiles_are_computed_at_once_and_the_thread_count_is_left_alone(two_threads):
    both, counts = threading.Barrier(2, timeout=60), []

    class Paired(Nearest):
        def enlarge(self, low, **settings):
            both.wait()
            counts.append(torch.get_num_threads())
            return super().enlarge(low, **settings)

    image = noise(64, 64, 3)
    assert (Upscaler(Paired(), tile=32)(image) == doubled(image)).all()
    with ThreadPoolExecutor(1) as new:
        assert (counts, torch.get_num_threads(), new.submit(torch.get_num_threads).result()) == ([1] * 4, 2, 2)


def test_stopping_early_leaves_no_tile_running(two_threads):
    method, before = Nearest(), threading.active_count()
    rendering = Upscaler(method, tile=16).render(Source(noise(200, 200, 3)))
    with closing(rendering.tiles(rendering.whole)) as tiles:
        next(tiles)
    assert threading.active_count() <= before
    assert len(method.windows) <= 3


class SmallCard(Nearest):
    def __init__(self, room, error):
        super().__init__()
        self.room, self.error = room, error

    def enlarge(self, low, **settings):
        if low[0, 0].numel() > self.room and self.windows:
            raise self.error
        return super().enlarge(low, **settings)


@pytest.mark.parametrize("error", [torch.OutOfMemoryError("CUDA"), RuntimeError("MPS backend out of memory")])
def test_running_out_of_memory_leads_to_smaller_tiles(error, two_threads):
    image, method = noise(200, 300, 3), SmallCard(50 * 50, error)
    assert (Upscaler(method, tile=128)(image) == doubled(image)).all()
    assert max(low[0, 0].numel() for _, low in method.windows[1:]) > 30 * 30


def test_no_memory_at_all_is_reported_and_other_faults_are_not_hidden():
    with pytest.raises(CLDiffError, match="too little memory"):
        Upscaler(SmallCard(0, torch.OutOfMemoryError()), tile=32)(noise(99, 99))
    with pytest.raises(RuntimeError, match="shapes"):
        Upscaler(SmallCard(0, RuntimeError("shapes")), tile=32)(noise(99, 99))


def test_resampling_does_not_widen_a_tiles_window():
    network = weights.load(weights.shipped(4))
    tiling, tile = Tiling(1000, 1000, network.align, network.margin), Box(160, 160, 320, 320)
    assert tiling.window(tile.grown(4)) == tiling.window(tile) == tile.grown(32)
