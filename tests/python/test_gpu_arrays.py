"""CuPy and PyTorch arrays: read in place, in order on their stream, and returned in kind."""

import pickle
from contextlib import contextmanager

import numpy as np
import pytest

import nearfar as nf
from support import assert_same, padded, ragged_walks, turned, walk, walks

pytestmark = pytest.mark.gpu

BUSY_CYCLES = 200_000_000  # about a tenth of a second


class Cupy:
    def __init__(self):
        self.module = pytest.importorskip("cupy")

    def put(self, array):
        return self.module.asarray(array)

    def get(self, array):
        assert isinstance(array, self.module.ndarray)
        return array.get()

    @contextmanager
    def busy_stream(self):
        spin = self.module.RawKernel(
            'extern "C" __global__ void spin(long long cycles) {'
            "for (const long long end = clock64() + cycles; clock64() < end;) {} }",
            "spin",
        )
        self.module.cuda.runtime.deviceSynchronize()
        with self.module.cuda.Stream(non_blocking=True):
            spin((1,), (1,), (np.int64(BUSY_CYCLES),))
            yield

    def bytes_allocated_by(self, call):
        pool = self.module.cuda.MemoryPool()
        with self.module.cuda.using_allocator(pool.malloc):
            call()
        return pool.total_bytes()


class Torch:
    def __init__(self):
        self.module = pytest.importorskip("torch")

    def put(self, array):
        return self.module.from_numpy(np.ascontiguousarray(array)).cuda()

    def get(self, array):
        assert isinstance(array, self.module.Tensor)
        assert array.is_cuda
        return array.cpu().numpy()

    @contextmanager
    def busy_stream(self):
        cuda = self.module.cuda
        cuda.synchronize()
        with cuda.stream(cuda.Stream()):
            cuda._sleep(BUSY_CYCLES)
            yield

    def bytes_allocated_by(self, call):
        cuda = self.module.cuda
        cuda.reset_peak_memory_stats()
        before = cuda.memory_allocated()
        call()
        return cuda.max_memory_allocated() - before


@pytest.fixture(params=[Cupy, Torch])
def gpu(request):
    return request.param()


@pytest.mark.parametrize("where", ["auto", "cuda", "cuda:0", "cpu"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_every_job_returns_the_same_kind(gpu, where, dtype):
    X, Y = walks(50, 40, dtype, seed=1), walks(30, 33, dtype, seed=2)
    A, B = gpu.put(X), gpu.put(Y)
    assert nf.dtw(A[0], B[1], device=where) == nf.dtw(X[0], Y[1])
    assert_same(gpu.get(nf.align(A[0], B[1], device=where).path), nf.align(X[0], Y[1]).path)
    assert_same(gpu.get(nf.distances(A, B, device=where)), nf.distances(X, Y))
    flat = nf.distances(A, condensed=True, normalize="z", device=where)
    assert_same(gpu.get(flat), nf.distances(X, condensed=True, normalize="z"))
    for found, wanted in [
        (nf.neighbors(A, B, k=3, device=where), nf.neighbors(X, Y, k=3)),
        (nf.sample(A, count=9, device=where), nf.sample(X, count=9)),
    ]:
        assert_same(gpu.get(found.indices), wanted.indices)
        assert_same(gpu.get(pickle.loads(pickle.dumps(found)).distances), wanted.distances)


@pytest.mark.parametrize("where", ["auto", "cpu"])
@pytest.mark.parametrize(("dtype", "channels"), [(np.float64, None), (np.float32, 2)])
def test_searches_return_the_same_kind(gpu, where, dtype, channels):
    queries, series = walks(3, 40, dtype, 1, channels), walk(9000, 2, channels).astype(dtype)
    A, B = gpu.put(queries), gpu.put(series)
    for options in {"k": 4}, {"max_distance": 0}:
        found = nf.search_many(A, B, device=where, **options)
        found += [nf.search(query, B, device=where, **options) for query in (A[0], queries[1])]
        wanted = nf.search_many(queries, series, device="cpu", **options)
        for ours, plain in zip(found, wanted + wanted[:2], strict=True):
            assert_same(gpu.get(ours.positions), plain.positions)
            assert_same(gpu.get(ours.distances), plain.distances)
    profile = gpu.get(nf.distance_profile(A[0], B[1::2], device=where))
    np.testing.assert_allclose(profile, nf.distance_profile(queries[0], series[1::2]), rtol=2e-6)


def test_one_input_on_the_gpu_is_enough(gpu):
    X = walks(9, 20)
    assert_same(gpu.get(nf.distances(gpu.put(X), X)), nf.distances(X))
    assert_same(gpu.get(nf.distances(X, gpu.put(X))), nf.distances(X))


def test_one_slow_pair_is_fetched_from_the_gpu(gpu):
    x, y = np.random.default_rng(0).normal(size=(2, 300, 200))
    assert nf.dtw(gpu.put(x)[::2], gpu.put(y), channels_first=False) == nf.dtw(
        x[::2], y, channels_first=False, device="cpu"
    )


def test_views(gpu):
    X = walks(20, 30, np.float32, channels=4)
    for view in (
        lambda A: A[3::2, 1::3, 1],
        lambda A: A[:, :, 2:],
        lambda A: A.swapaxes(0, 2),
        lambda A: A[5:6],
    ):
        assert_same(gpu.get(nf.distances(view(gpu.put(X)))), nf.distances(view(X)))


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint8", "int16", "int32", "int64", "float16"])
def test_number_types(gpu, dtype):
    X = np.random.default_rng(0).integers(0, 4, (8, 15)).astype(dtype)
    assert_same(gpu.get(nf.distances(gpu.put(X))), nf.distances(X))


@pytest.mark.parametrize("channels", [None, 2])
def test_lists_and_ragged(gpu, channels):
    X = ragged_walks(25, 40, np.float32, channels=channels)
    wanted = nf.distances(X)
    assert_same(gpu.get(nf.distances([gpu.put(series) for series in X])), wanted)
    offsets = np.cumsum([0, *map(len, X)])
    for bounds in offsets, gpu.put(offsets):
        assert_same(gpu.get(nf.distances(nf.Ragged(gpu.put(np.concatenate(X)), bounds))), wanted)
    X[3] = X[3].astype(np.int16)
    assert_same(gpu.get(nf.distances([gpu.put(series) for series in X])), nf.distances(X))


def test_channels_first(gpu):
    X, series = walks(2000, 50, np.float32, channels=3), walk(900, 1, 3)
    A, B, first = gpu.put(turned(X).copy()), gpu.put(series.T.copy()), {"channels_first": True}
    assert_same(gpu.get(nf.distances(A[:9], A, **first)), nf.distances(X[:9], X))
    assert gpu.bytes_allocated_by(lambda: nf.distances(A[:1], A, **first)) < X.nbytes / 4
    assert nf.dtw(A[0], B, **first) == nf.dtw(X[0], series)
    found = nf.search(A[0], B, k=3, **first)
    assert_same(gpu.get(found.distances), nf.search(X[0], series, k=3).distances)
    found, wanted = nf.kmeans(A[:50], 3, metric="dtw", **first), nf.kmeans(X[:50], 3, metric="dtw")
    assert_same(gpu.get(found.centers), turned(wanted.centers))
    assert_same(gpu.get(nf.assign(A[:50], found.centers, metric="dtw", **first)), wanted.labels)
    with pytest.raises(ValueError, match="channels_first=True"):
        nf.distances(A)


@pytest.mark.parametrize("channels", [None, 2])
def test_ragged_series_with_channels_first_or_padding(gpu, channels):
    X = ragged_walks(25, 40, np.float32, channels=channels)
    wanted, offsets = nf.distances(X), np.cumsum([0, *map(len, X)])
    A = gpu.put(turned(padded(X)).copy())
    for given in (
        [gpu.put(series.copy()) for series in turned(X)],
        nf.Ragged(gpu.put(np.concatenate(X).T.copy()), offsets),
        A,
        list(A),
    ):
        assert_same(gpu.get(nf.distances(given, channels_first=True)), wanted)
    assert nf.dtw(A[1], A[2], channels_first=True) == wanted[1, 2]


def test_an_empty_result(gpu):
    assert gpu.get(nf.distances(gpu.put(walks(1, 5)), condensed=True)).shape == (0,)


def test_picks_on_the_gpu_can_be_extended(gpu):
    X = walks(60, 20)
    first = nf.sample(gpu.put(X), count=3)
    found = nf.sample(gpu.put(X), count=8, start=first.indices)
    assert_same(gpu.get(found.indices), nf.sample(X, count=8).indices)


def test_inputs_are_not_copied(gpu):
    X = walks(20_000, 50, np.float32)
    A = gpu.put(X)
    assert gpu.bytes_allocated_by(lambda: nf.distances(A[:1], A[:, 1:])) < X.nbytes / 4


@pytest.mark.parametrize("where", ["cuda", "cpu"])
def test_work_waits_for_the_current_stream(gpu, where):
    X = walks(30, 40, np.float32)
    source, wanted = gpu.put(X), nf.distances(X)
    # The first round loads kernels, which waits for all streams and so would hide a fault.
    for _ in range(2):
        A = gpu.put(np.zeros_like(X))
        with gpu.busy_stream():
            A += source
            assert_same(gpu.get(nf.distances(A, device=where)), wanted)


def test_errors(gpu):
    X = walks(1000, 20)
    with pytest.raises(TypeError, match="X must hold real numbers"):
        nf.distances(gpu.put(X + 1j))
    with pytest.raises(ValueError, match="X: series 1 is in host memory"):
        nf.distances([gpu.put(X[0]), X[1]])
    with pytest.raises(ValueError, match="on cuda:0, but the call uses cuda:1"):
        nf.distances(gpu.put(X), device="cuda:1")
    with pytest.raises(MemoryError):
        nf.distances(gpu.put(walks(1_000_000, 1)))
    X[900, 17] = np.nan
    with pytest.raises(ValueError, match="X: series 900 has NaN at position 17"):
        nf.distances(gpu.put(X))


def test_cupy_negative_strides():
    cupy, X = Cupy(), walks(9, 20)
    assert_same(cupy.get(nf.distances(cupy.put(X)[::-1, ::-2])), nf.distances(X[::-1, ::-2]))


def test_cupy_managed_memory():
    cupy, X = pytest.importorskip("cupy"), walks(9, 20)
    with cupy.cuda.using_allocator(cupy.cuda.malloc_managed):
        assert_same(nf.distances(cupy.asarray(X)).get(), nf.distances(X))


def test_torch_gradients_bfloat16_and_cpu_tensors():
    torch, X = Torch(), np.round(walks(9, 20, np.float32))
    A, wanted = torch.put(X).requires_grad_(), nf.distances(X)
    assert_same(torch.get(nf.distances(A)), wanted)
    assert_same(torch.get(nf.distances(list(A))), wanted)
    assert_same(nf.distances(A.cpu()), wanted)
    assert_same(torch.get(nf.distances(A.bfloat16())), nf.distances(X.astype(np.float64)))
    assert_same(nf.distances(A.bfloat16().cpu()), nf.distances(X.astype(np.float64)))


def test_both_libraries_in_one_call():
    cupy, torch, X = Cupy(), Torch(), walks(9, 20)
    A, source = cupy.put(X), torch.put(X)
    for _ in range(2):
        B = torch.put(np.zeros_like(X))
        with torch.busy_stream():
            B += source
            assert_same(cupy.get(nf.distances(A, B)), nf.distances(X))
