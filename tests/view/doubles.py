import threading

import numpy as np
import torch
from torch.nn import functional as F

from cldiff.methods.method import Deterministic

RED, FAITHFUL, TEXTURED, FULL_TEXTURE = (200, 40, 40), (55, 215, 15), (55, 215, 115), (55, 215, 215)


class Tinting(Deterministic):
    """Its result tells the settings: red and green are inverted, and blue gives the texture.

    It notes the window of each call, and then waits while `gate` is shut.
    """

    scale, default_texture, align, margin, tile = 4, 0.5, 16, 32, 448
    device = torch.device("cpu")

    def __init__(self):
        self.windows, self.gate = [], threading.Event()
        self.gate.set()

    def enlarge(self, low, *, texture, seed, origin=(0, 0)):
        self.windows.append((origin[1], origin[0], origin[1] + low.shape[3], origin[0] + low.shape[2]))
        assert self.gate.wait(120)
        tinted = torch.cat([1 - low[:, :2], torch.full_like(low[:, :1], (15 + 200 * texture) / 255)], 1)
        return F.interpolate(tinted, scale_factor=self.scale)

    def uncertainty(self, low):
        return F.interpolate(torch.full_like(low[:, :1], 0.1), scale_factor=self.scale)


def red(width, height):
    return np.full((height, width, 3), RED, np.uint8)
