"""A result that is computed tile by tile, wherever it is asked for."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from copy import copy

import numpy as np
import torch
from torch import Tensor

from cldiff.errors import CLDiffError
from cldiff.images.pixels import Samples
from cldiff.methods.method import Method
from cldiff.upscale import process
from cldiff.upscale.layers import Resized
from cldiff.upscale.tiles import Box

MIN_TILE = 16
MAX_RESULT_TILE = 2560
WORKERS = 2

Tiles = Generator[tuple[Box, Samples], None, None]


class Rendering:
    """Boxes are in the result's pixels. `tile` is in those that `method`, the last pass, takes in.

    A CPU computes two tiles at once, each with half of its threads and about half of the memory. Smaller tiles fit
    its caches better, and no core waits while a tile is converted or stored. That pays unless the margin is wide.
    Renderings that are given one `queue` compute their tiles on it in turn, and so need one tile's memory in all.
    """

    def __init__(
        self,
        layer: Resized,
        finish: Callable[[Tensor], Samples],
        method: Method,
        tile: int | None,
        queue: Executor | None,
    ) -> None:
        self.layer, self.finish, self.whole, self.queue = layer, finish, layer.whole, queue
        shares = not queue and method.device.type == "cpu" and torch.get_num_threads() % WORKERS == 0
        self.paired = shares and 8 * method.margin <= method.tile
        share = 2 / 3 if self.paired else 5 / 8 if queue else 1
        self.tile = tile or int(min(share * method.tile, MAX_RESULT_TILE / layer.growth))

    def then(self, convert: Callable[[Samples], Samples]) -> "Rendering":
        """With one more step for each tile."""
        other = copy(self)
        other.finish = lambda planes: convert(self.finish(planes))
        return other

    def tiles(self, box: Box) -> Tiles:
        """The parts of `box`, row by row. They become smaller if memory runs out. Close it to stop early."""
        waiting = deque(self.layer.cut(box, self.tile))
        while waiting:
            try:
                yield from self._in_pairs(waiting) if self.paired and len(waiting) > 1 else self._singly(waiting)
            except RuntimeError as error:
                if not _out_of_memory(error):
                    raise
                if self.tile <= MIN_TILE:
                    raise CLDiffError("there is too little memory even for the smallest tile") from error
                self.tile = max(self.tile // 2, MIN_TILE)
                waiting = deque(part for rest in waiting for part in self.layer.cut(rest, self.tile))

    def read(self, box: Box | None = None) -> Samples:
        """Height x width x channels: the part of `box` that lies in the result, or else all of it."""
        box = (box or self.whole).within(self.whole)
        if not box.area:
            raise CLDiffError("that part lies outside the result")
        with closing(self.tiles(box)) as tiles:
            return _joined(box, tiles)

    def _compute(self, tile: Box) -> Samples:
        return _joined(tile, ((strip, self.finish(planes)) for strip, planes in self.layer.strips(tile)))

    def _singly(self, waiting: deque[Box]) -> Tiles:
        while waiting:
            if self.queue:
                samples = self.queue.submit(self._compute, waiting[0]).result()
                self.queue.submit(process.release_memory)
            else:
                samples = self._compute(waiting[0])
            yield waiting.popleft(), samples

    def _in_pairs(self, waiting: deque[Box]) -> Tiles:
        started = deque[Future[Samples]]()
        with _workers() as pool:
            while waiting:
                while len(started) < min(WORKERS + 1, len(waiting)):
                    started.append(pool.submit(self._compute, waiting[len(started)]))
                samples = started.popleft().result()
                yield waiting.popleft(), samples


def _joined(box: Box, parts: Iterable[tuple[Box, Samples]]) -> Samples:
    joined = np.empty(0)
    for part, samples in parts:
        if not joined.size:
            joined = np.empty((box.height, box.width, samples.shape[2]), samples.dtype)
        joined[part.slices(box)] = samples
    return joined


@contextmanager
def _workers() -> Iterator[ThreadPoolExecutor]:
    """Torch keeps a count of threads for each thread, and also takes the last one set as the default for new ones."""
    threads, ready, pool = torch.get_num_threads(), threading.Barrier(WORKERS + 1), ThreadPoolExecutor(WORKERS)

    def take_share() -> None:
        torch.get_num_threads()  # The first call applies the default.
        torch.set_num_threads(max(threads // WORKERS, 1))
        ready.wait()

    try:
        for _ in range(WORKERS):
            pool.submit(take_share)
        ready.wait()
        torch.set_num_threads(threads)
        yield pool
    finally:
        ready.abort()
        pool.shutdown(cancel_futures=True)


def _out_of_memory(error: RuntimeError) -> bool:
    """Only CUDA's allocator has an exception of its own."""
    signs = ("out of memory", "can't allocate memory", "_ALLOC_FAILED")
    return isinstance(error, torch.OutOfMemoryError) or any(sign in str(error) for sign in signs)
