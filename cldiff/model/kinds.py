"""From a description to an untrained network."""

from cldiff.model.architecture import Architecture
from cldiff.model.network import Network
from cldiff.model.pixel import PixelDiffusion
from cldiff.model.refine import PredictAndRefine
from cldiff.model.swinir import LightSwinIR

__all__ = ["Architecture", "Network", "build"]


def build(architecture: Architecture, scale: int) -> Network:
    kinds: dict[str, type[Network]] = {"refine": PredictAndRefine, "pixel": PixelDiffusion, "swinir": LightSwinIR}
    return kinds[architecture.kind](architecture, scale)
