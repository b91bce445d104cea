"""Soft-DTW as a loss for PyTorch, which this module alone needs."""

from typing import Any

try:
    import torch
except ImportError as error:
    raise ImportError("nearfar.torch needs PyTorch: pip install torch") from error

from ._soft_dtw import losses_and_gradients

__all__ = ["soft_dtw"]


def _solve(x: Any, y: Any, wanted: tuple[bool, bool], options: Any) -> Any:
    if x.is_cuda:
        return losses_and_gradients(x, y, wanted, options)
    parts = losses_and_gradients(x.numpy(force=True), y.numpy(force=True), wanted, options)
    return [part if part is None else torch.from_numpy(part) for part in parts]


class _SoftDtw(torch.autograd.Function):  # type: ignore[misc]
    """The gradients are found with the losses, so no matrix waits for the backward pass."""

    @staticmethod
    def forward(ctx: Any, x: Any, y: Any, wanted: tuple[bool, bool], options: Any) -> Any:
        losses, *gradients = _solve(x, y, wanted, options)
        ctx.save_for_backward(*gradients)
        return losses

    @staticmethod
    @torch.autograd.function.once_differentiable  # type: ignore[untyped-decorator]
    def backward(ctx: Any, weights: Any) -> Any:
        of_x, of_y = (
            part if part is None else part * weights.reshape(-1, *[1] * (part.ndim - 1))
            for part in ctx.saved_tensors
        )
        return of_x, of_y, None, None


def _losses(x: Any, y: Any, options: dict[str, Any]) -> Any:
    is_recorded = torch.is_grad_enabled()
    wanted = is_recorded and x.requires_grad, is_recorded and y.requires_grad
    if any(wanted):
        return _SoftDtw.apply(x, y, wanted, options)
    return _solve(x, y, wanted, options)[0]


def soft_dtw(
    x: torch.Tensor,
    y: torch.Tensor,
    gamma: float = 1.0,
    divergence: bool = False,
    *,
    radius: int | str | None = None,
) -> torch.Tensor:
    """Soft-DTW between x[b] and y[b], for each b: shape (batch,), and differentiable once.

    x and y have shape (batch, length, channels) or (batch, length), and may differ in length. The
    cost is the squared distance, as in tslearn, and the loss can be negative. With `divergence`,
    half of each series' loss against itself is taken off, so that equal series give 0. `radius`
    is the band of `nearfar.dtw`.

    It computes where the tensors lie, on PyTorch's current stream. It computes in float64 if either
    is of that type, and otherwise in float32.
    """
    for name, batch in (("x", x), ("y", y)):
        if not isinstance(batch, torch.Tensor) or not batch.is_floating_point():
            kind = batch.dtype if isinstance(batch, torch.Tensor) else type(batch).__name__
            raise TypeError(f"{name} must be a tensor of floating-point numbers, not {kind}")
        if batch.ndim not in (2, 3):
            raise ValueError(
                f"{name} must have shape (batch, length, channels), but has {tuple(batch.shape)}"
            )
    if x.device != y.device:
        raise ValueError(f"x is on {x.device}, but y is on {y.device}")
    dtype = torch.float64 if torch.float64 in (x.dtype, y.dtype) else torch.float32
    x, y = x.to(dtype), y.to(dtype)
    options = {
        "metric_params": {"gamma": gamma},
        "radius": radius,
        "device": "cuda" if x.is_cuda else "cpu",
        "threads": torch.get_num_threads(),
    }
    losses = _losses(x, y, options)
    if not divergence:
        return losses
    return losses - (_losses(x, x, options) + _losses(y, y, options)) / 2
