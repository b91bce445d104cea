"""Soft-DTW's gradients, and the loss for PyTorch."""

import numpy as np
import pytest

import nearfar as nf
from nearfar._soft_dtw import losses_and_gradients
from support import run_python, walks


def solve(x, y, gamma, device, **options):
    options |= {"metric_params": {"gamma": gamma}, "device": device}
    return losses_and_gradients(x, y, (True, True), options)


@pytest.mark.parametrize("radius", [None, 2])
@pytest.mark.parametrize("gamma", [1e-4, 1, 1e3])
def test_differences_agree_with_the_gradients(device, gamma, radius):
    x, y = walks(3, 30, channels=2), walks(3, 21, seed=1, channels=2)
    losses, of_x, of_y = solve(x, y, gamma, device, radius=radius)
    matrix = nf.distances(x, y, metric="soft-dtw", metric_params={"gamma": gamma}, radius=radius)
    np.testing.assert_allclose(losses, matrix.diagonal(), rtol=1e-12)
    dx, dy = (1e-7 * np.random.default_rng(2).normal(size=batch.shape) for batch in (x, y))
    above, below = (solve(x + s * dx, y + s * dy, gamma, device, radius=radius)[0] for s in (1, -1))
    wanted = (of_x * dx).sum(axis=(1, 2)) + (of_y * dy).sum(axis=(1, 2))
    np.testing.assert_allclose((above - below) / 2, wanted, rtol=1e-3)


@pytest.mark.parametrize("channels", [1, 3])
def test_a_small_gamma_gives_the_gradient_of_dtw(device, channels):
    x, y = (walks(1, n, np.float32, n, channels) for n in (1500, 1100))
    losses, of_x, of_y = solve(x, y, 1e-4, device)
    best = nf.align(x[0], y[0], root=False)
    assert losses[0] == pytest.approx(best.distance, rel=1e-5)
    wanted = np.zeros_like(x[0])
    np.add.at(wanted, best.path[:, 0], 2 * (x[0, best.path[:, 0]] - y[0, best.path[:, 1]]))
    # Sums this large tie in float32, and tied paths share the gradient.
    assert np.isclose(of_x[0], wanted, rtol=1e-3, atol=1e-3).mean() > 0.9
    np.testing.assert_allclose(of_x.sum(axis=1), -of_y.sum(axis=1), rtol=1e-3)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("wanted", [False, True])
def test_values_that_are_not_finite_are_named(device, wanted, dtype):
    for side, place, value in (0, 0, np.nan), (1, 17, np.nan), (0, 29, np.inf), (1, 3, -np.inf):
        batches = walks(2, 3 * 30, dtype).reshape(2, 3, 30)
        batches[side, 2, place] = value
        with pytest.raises(ValueError, match=f"{'XY'[side]}: series 2 has .* position {place}"):
            losses_and_gradients(*batches, (wanted, False), {"device": device, "radius": 4})
    with pytest.raises(ValueError, match="overflows"):
        losses_and_gradients(*np.float32([[[1e30]], [[0]]]), (wanted, False), {"device": device})


def test_batches_must_match():
    with pytest.raises(ValueError, match="X has 2 series and Y has 3"):
        solve(walks(2, 5), walks(3, 5), 1, "cpu")


def test_pytorch_is_optional():
    said = run_python("""
        import sys
        sys.modules["torch"] = None
        import nearfar
        try:
            import nearfar.torch
        except ImportError as error:
            print(error)
    """)
    assert "nearfar.torch needs PyTorch" in said


@pytest.fixture
def torch(peer):
    return peer("torch")


@pytest.fixture
def soft_dtw(torch):
    from nearfar.torch import soft_dtw

    return soft_dtw


@pytest.mark.parametrize("options", [{}, {"divergence": True, "gamma": 0.1}, {"radius": "20%"}])
@pytest.mark.parametrize("channels", [None, 3])
def test_gradcheck(torch, soft_dtw, device, channels, options):
    x, y = (
        torch.tensor(walks(2, n, seed=n, channels=channels), device=device, requires_grad=True)
        for n in (7, 10)
    )
    assert torch.autograd.gradcheck(lambda x, y: soft_dtw(x, y, **options), (x, y))


def test_the_divergence_is_least_at_equal_series(torch, soft_dtw, device):
    y = torch.tensor(walks(4, 50, np.float32, channels=2), device=device)
    x = y.clone().requires_grad_()
    losses = soft_dtw(x, y, divergence=True)
    losses.sum().backward()
    assert losses.tolist() == [0] * 4
    assert x.grad.abs().max() < 1e-3
    assert (soft_dtw(y + 0.1, y, divergence=True) > 0).all()


def test_half_precision_and_strides(torch, soft_dtw, device):
    x = torch.tensor(walks(3, 4, channels=20), device=device).bfloat16().requires_grad_()
    y = torch.tensor(walks(3, 9, np.float32, channels=4), device=device)
    losses = soft_dtw(x.transpose(1, 2), y)
    losses.sum().backward()
    assert torch.equal(losses, soft_dtw(x.detach().transpose(1, 2).float().contiguous(), y))
    assert (x.grad.dtype, x.grad.shape) == (torch.bfloat16, x.shape)


@pytest.mark.gpu
def test_it_waits_for_the_callers_stream(torch, soft_dtw):
    x, y = (torch.tensor(walks(8, 100, np.float32, seed), device="cuda") for seed in (0, 1))
    wanted, late = soft_dtw(x, y), torch.zeros_like(x)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(100_000_000)
        late.copy_(x)
        assert torch.equal(soft_dtw(late, y), wanted)


def test_the_manuals_example_learns(torch, pytestconfig):
    names = {}
    page = (pytestconfig.rootpath / "docs" / "soft-dtw.md").read_text()
    exec(page.split("```python")[1].split("```")[0], names)
    assert 0 <= names["loss"].item() < 1


@pytest.mark.gpu
def test_a_queued_batch_survives_a_later_failure(torch, soft_dtw):
    x, y = (torch.tensor(walks(2, 3000, seed=seed), device="cuda") for seed in (0, 1))
    losses = soft_dtw(x, y)
    with torch.cuda.stream(torch.cuda.Stream()), pytest.raises(ValueError, match="NaN"):
        soft_dtw(torch.full((1, 4), torch.nan, device="cuda"), torch.ones(1, 4, device="cuda"))
    assert torch.equal(losses.cpu(), soft_dtw(x.cpu(), y.cpu()))
