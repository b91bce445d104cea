"""Progress, Ctrl-C, the GIL, threads, fork and the memory limit."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import nearfar as nf
from support import assert_same, ragged_walks, run_python, walks


class Enough(Exception):
    pass


def run_until_stopped(device, progress):
    """This would take many seconds even on a GPU."""
    with pytest.raises(Enough):
        nf.distances(walks(6000, 2000, np.float32), device=device, progress=progress)


def test_a_callable_sees_progress_and_cancels_by_raising(device):
    seen = []

    def watch(done, total, unit):
        if unit == "pairs":
            seen.append((done, total, threading.current_thread()))
            if len(seen) > 2 and done > 0:
                raise Enough

    run_until_stopped(device, watch)
    done, totals, threads = zip(*seen, strict=True)
    assert list(done) == sorted(done)
    assert set(totals) == {6000 * 5999 / 2}
    assert set(threads) == {threading.current_thread()}
    assert nf.dtw([0], [3], device=device) == 3


def test_progress_true_draws_on_standard_error(device, capsys):
    count, drawn = 50, ""
    while "pairs" not in drawn:  # until a call is long enough to report
        count *= 2
        nf.distances(walks(count, 400, np.float32), device=device, progress=True)
        printed, drawn = capsys.readouterr()
        assert printed == ""
        assert count < 10_000
    assert f"of {count * (count - 1) // 2:,} pairs" in drawn
    assert "100%" in drawn.split("\r")[-1]
    assert drawn.endswith("\n")


def test_a_callback_may_call_nearfar(device):
    X = walks(5, 20)
    wanted, found = nf.distances(X), []

    def nested(done, total, unit):
        found.append(nf.distances(X, device=device))
        if len(found) == 2:
            raise Enough

    run_until_stopped(device, nested)
    assert_same(found, np.stack([wanted, wanted]))


def test_a_cancel_leaves_a_direct_solve_behind(device, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    if not nf.info()["lapack" if device == "cpu" else "cusolver"]:
        pytest.skip("there is no direct solver")
    # The child then solves again and exits normally, while the first solve is still running.
    output = run_python(
        """
        import os, sys
        import nearfar as nf, numpy as np

        device = sys.argv[1]
        n = 1500 if device == "cpu" else 4000
        A = np.random.default_rng(0).random((n, n))
        nf.svd(A[:300, :300], solver="direct", device=device)
        polls = []

        def cancel(*_):
            polls.append(set(os.listdir("/proc/self/task")))
            if len(polls) > 1 and polls[-2] - before:
                raise KeyboardInterrupt

        before = set(os.listdir("/proc/self/task"))
        try:
            nf.svd(A, solver="direct", device=device, threads=1, progress=cancel)
        except KeyboardInterrupt:
            print("running:", bool((polls[-1] - before) & set(os.listdir("/proc/self/task"))))
        print(nf.eigh([[2, 1], [1, 2]], solver="direct", device=device)[0].round(9).tolist())
        """,
        device,
    )
    assert output.splitlines() == ["running: True", "[1.0, 3.0]"]


@pytest.mark.parametrize("forks", [False, True])
def test_fork_and_exit_wait_for_a_solve_that_was_left_behind(device, monkeypatch, forks):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")  # one thread has no pool to shut down
    if not nf.info()["lapack" if device == "cpu" else "cusolver"]:
        pytest.skip("there is no direct solver")
    output = run_python(
        """
        import os, sys
        import nearfar as nf, numpy as np

        device = sys.argv[1]
        n = 2200 if device == "cpu" else 8000
        A = np.random.default_rng(0).random((n, n))
        A += A.T
        nf.eigh(A[:300, :300], solver="direct", device=device)
        threads = lambda: set(os.listdir("/proc/self/task"))
        before, polls = threads(), []

        def cancel(*_):
            polls.append(threads())
            if len(polls) > 1 and polls[-2] - before:
                raise KeyboardInterrupt

        try:
            nf.eigh(A, solver="direct", device=device, threads=1, progress=cancel)
        except KeyboardInterrupt:
            print("cancelled", flush=True)
        if sys.argv[2] == "True":
            if os.fork() == 0:
                nf.eigh(A[:300, :300], device="cpu")
                (sys.exit if device == "cpu" else os._exit)(0)
            assert os.wait()[1] == 0
        """,
        device,
        forks,
    )
    assert output == "cancelled\n"


def test_ctrl_c_stops_every_job(device):
    output = run_python(
        """
        import os, signal, sys, threading
        import nearfar as nf, numpy as np

        signal.signal(signal.SIGINT, signal.default_int_handler)
        device = sys.argv[1]
        nf.dtw([0], [3], device=device)
        X = np.random.default_rng(0).random((4000, 4000), np.float32)
        x, y = X.reshape(2, -1)
        for job, inputs, options in [
            (nf.dtw, [x, y], {}),
            (nf.align, [x[:1_000_000], y[:1_000_000]], {}),
            (nf.distances, [X], {}),
            (nf.neighbors, [X], {}),
            (nf.sample, [X], {"count": 4000, "rule": "chain"}),
            (nf.search, [x[:4000], y], {"metric": "dtw"}),
            (nf.search_many, [X, y], {"metric": "dtw"}),
        ]:
            threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
            try:
                job(*inputs, device=device, **options)
            except KeyboardInterrupt:
                print(job.__name__, nf.dtw([0], [3], device=device))
        """,
        device,
    )
    jobs = ["dtw", "align", "distances", "neighbors", "sample", "search", "search_many"]
    assert output.splitlines() == [f"{job} 3.0" for job in jobs]


def test_a_search_reports_progress_and_can_be_cancelled(device):
    endless, seen = np.broadcast_to(1.0, 10**12), []

    def watch(done, total, unit):
        seen.append((total, unit))
        if done > 0:
            raise Enough

    with pytest.raises(Enough):
        nf.search([1, 2, 4], endless, device=device, progress=watch)
    assert seen[-1] == (10**12, "samples")
    with pytest.raises(MemoryError, match="the profile"):
        nf.distance_profile([1, 2, 4], endless, device=device)


def test_the_pairs_within_a_search_do_not_count_as_samples():
    series, seen = walks(1, 10**6, np.float64)[0], []

    def watch(done, total, unit):
        seen.append(done)
        if len(seen) == 8:
            raise Enough

    with pytest.raises(Enough):
        nf.search(series[:3000], series[::-1], metric="dtw", device="cpu", progress=watch)
    assert seen == sorted(seen)
    assert all(done.is_integer() for done in seen)


def test_other_threads_run_meanwhile(device):
    X, wake, woken = walks(6000, 2000, np.float32), threading.Lock(), []

    def look(done, total, unit):
        if woken or done > total / 100:
            raise Enough(*woken)

    wake.acquire()
    thread = threading.Thread(target=lambda: woken.append(wake.acquire()))
    thread.start()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # so that only a release of the GIL lets it in
    try:
        wake.release()
        with pytest.raises(Enough, match="True"):
            nf.distances(X, device=device, progress=look)
    finally:
        sys.setswitchinterval(interval)
        thread.join()


def test_calls_from_many_threads(device):
    def work(seed):
        X = walks(40, 30 + seed, seed=seed)
        with pytest.raises(ValueError, match=f"position {seed}$"):
            nf.dtw([0] * seed + [np.nan, 0], [0], device=device)
        return nf.distances(X, radius=seed, device=device)

    with ThreadPoolExecutor(6) as pool:
        for seed, found in enumerate(pool.map(work, range(36))):
            assert_same(found, nf.distances(walks(40, 30 + seed, seed=seed), radius=seed))


def test_a_forked_child_computes_on_the_cpu(device):
    output = run_python(
        """
        import multiprocessing, sys
        import nearfar as nf, numpy as np

        X = np.random.default_rng(0).random((200, 100))
        wanted = nf.distances(X, device=sys.argv[1], threads=3)

        def agrees(device):
            return np.array_equal(nf.distances(X, device=device, threads=3), wanted)

        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(*pool.map(agrees, ["cpu", "auto"]), agrees(sys.argv[1]))
        """,
        device,
    )
    assert output.split() == ["True"] * 3


@pytest.mark.parametrize("make", [walks, ragged_walks])
def test_a_memory_limit_changes_no_result(device, make):
    X, Y = make(6000, 80, seed=1), make(40, 80, seed=2)  # X alone is over the limit
    options = {"normalize": "z", "radius": 3, "device": device}
    limited = {"memory_limit": 1.5e6, "threads": 2, **options}
    assert_same(nf.distances(X, Y, **limited), nf.distances(X, Y, **options))
    found, wanted = nf.neighbors(Y, X, k=4, **limited), nf.neighbors(Y, X, k=4, **options)
    assert_same(found.indices, wanted.indices)
    assert_same(found.distances, wanted.distances)


def test_a_memory_limit_too_low_is_an_error_of_that_call_alone(device):
    X = walks(6000, 80)
    with pytest.raises(MemoryError, match=r"is needed for .* under the memory limit"):
        nf.sample(X, count=2, normalize="z", memory_limit=100_000, device=device)
    assert len(nf.sample(X, count=2, normalize="z", device=device).indices) == 2


def test_calls_leak_no_objects():
    # In a process of its own, since the threads that other tests leave also allocate.
    output = run_python("""
        import contextlib, gc, sys, tracemalloc
        import nearfar as nf, numpy as np

        X = np.random.default_rng(0).normal(size=(4, 5))

        def call_often():
            for _ in range(600):
                nf.dtw(X[0], X[1], radius=1, progress=lambda *_: None)
                nf.align(X[0], X[1])
                nf.distances(list(X), X)
                nf.neighbors(X)
                nf.sample(X, count=2)
                nf.search(X[0], X[1], k=2, query_at=0)
                nf.search_many(X, X[1])
                nf.distance_profile(X[0], X[1])
                nf.kmeans(X, 2, metric="dtw")
                nf.embed(X, dims=1, neighbors=3)
                nf.info()
                with contextlib.suppress(ValueError):
                    nf.dtw(X, X[0])
            sys._clear_type_cache()
            gc.collect()

        call_often()
        references = sys.getrefcount(X)
        tracemalloc.start()
        call_often()
        print(tracemalloc.get_traced_memory()[0], sys.getrefcount(X) - references)
    """)
    kept, references = map(int, output.split())
    assert kept < 600 * 24  # less than the smallest object a round
    assert references == 0


@pytest.mark.gpu
def test_kernels_that_cannot_load_leave_the_work_to_the_cpu(monkeypatch):
    monkeypatch.setenv("CUDA_FORCE_PTX_JIT", "1")
    monkeypatch.setenv("CUDA_DISABLE_PTX_JIT", "1")
    monkeypatch.setenv("CUDA_CACHE_DISABLE", "1")
    code = """
import numpy as np, nearfar as nf

class Enough(Exception): pass
def stop(*_): raise Enough

try:
    nf.neighbors(np.ones((9000, 3000)), progress=stop)
except Enough:
    print(nf.info()["gpu_problem"])
"""
    assert "-DNEARFAR_GPUS=" in run_python(code)
