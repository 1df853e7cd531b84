"""Adam, or Muon (Jordan et al., 2024) on the hidden weight matrices and Adam on the rest."""

from collections import defaultdict

import torch
from torch import Tensor, nn

from cldiff.training.objectives import Objective

DECAY = 0.05


def orthogonalise(matrices: Tensor) -> Tensor:
    """Five Newton-Schulz steps, which bring the singular values of each wide matrix near 1."""
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.7750, alpha=2.0315), x, beta=3.4445)
    return x


class Muon(torch.optim.Optimizer):
    """Unlike torch's, it takes convolutions, and treats all weights of one shape in one batch."""

    def __init__(self, weights: list[nn.Parameter], precision: torch.dtype, momentum: float) -> None:
        shapes = defaultdict(list)
        for weight in weights:
            shapes[weight.shape].append(weight)
        super().__init__([{"params": group} for group in shapes.values()], {"lr": 0.0})
        self.precision, self.momentum = precision, momentum

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            weights = group["params"]
            gradient = torch.stack([weight.grad for weight in weights])
            state = self.state[weights[0]]
            if not state:
                state["momentum"] = torch.zeros_like(gradient)
            momentum = state["momentum"].lerp_(gradient, 1 - self.momentum)
            direction = gradient.lerp_(momentum, self.momentum).to(self.precision).flatten(2)
            rows, columns = direction.shape[1:]
            update = orthogonalise(direction) if rows <= columns else orthogonalise(direction.mT).mT
            # This length gives the update the usual size of Adam's, so that both take the same rate.
            updates = update.reshape(gradient.shape).float() * (group["lr"] * 0.2 * max(rows, columns) ** 0.5)
            if updates.ndim == 5:  # the weights' own layout, which the fused update needs
                updates = updates.permute(0, 1, 3, 4, 2).contiguous().permute(0, 1, 4, 2, 3)
            torch._foreach_mul_(weights, 1 - group["lr"] * DECAY)
            torch._foreach_sub_(weights, updates.unbind())


def optimizers(module: Objective, kind: str, precision: torch.dtype) -> list[torch.optim.Optimizer]:
    trained = {name: value for name, value in module.named_parameters() if value.requires_grad}
    hidden = {
        name: value
        for name, value in trained.items()
        if kind == "muon" and "body" in name and value.ndim > 1 and min(value.shape[:2]) >= 16
    }
    rest = [value for name, value in trained.items() if name not in hidden]
    betas = min(module.momentum, 0.9), 0.99 if hidden else 0.999
    adam = torch.optim.Adam(rest, betas=betas, fused=True, capturable=rest[0].is_cuda)
    return [adam, Muon(list(hidden.values()), precision, module.momentum)] if hidden else [adam]
