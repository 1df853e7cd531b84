"""The feature network of polishing. It is not used in the evaluation, or kept in the weights."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

from cldiff.errors import CLDiffError

RESNET = "timm/resnet18.tv_in1k"
STAGE_WIDTHS = (64, 128, 256)
STAGE_WEIGHTS = (0.5, 1.0, 2.0)
"""The early stages alone reward blur, and the later ones strokes."""


def resnet_file() -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(RESNET, "model.safetensors"))
    except OSError as error:
        raise CLDiffError(f"train.polish.perceptual needs {RESNET} from huggingface.co: {error}") from error


class Features(nn.Module):
    """Unit-length features of the first three stages of ResNet-18."""

    def __init__(self, file: Path) -> None:
        from torchvision.models import resnet18

        super().__init__()
        resnet = resnet18()
        resnet.layer4 = resnet.fc = nn.Identity()
        stored = load_file(file)
        resnet.load_state_dict({name: stored[name] for name in resnet.state_dict()})
        first = nn.Sequential(resnet.conv1, resnet.bn1, nn.ReLU(), resnet.maxpool, resnet.layer1)
        self.stages = nn.ModuleList([first, resnet.layer2, resnet.layer3])
        self.eval().requires_grad_(False)

    def forward(self, rgb: Tensor) -> list[Tensor]:
        x = ((rgb - 0.45) / 0.226).contiguous(memory_format=torch.channels_last)
        return [F.normalize((x := stage(x)).float(), dim=1, eps=1e-3) for stage in self.stages]


def distance(ours: list[Tensor], theirs: list[Tensor]) -> Tensor:
    stages = zip(STAGE_WEIGHTS, ours, theirs, strict=True)
    return torch.stack([weight * (a - b).square().sum(1).mean() for weight, a, b in stages]).sum()
