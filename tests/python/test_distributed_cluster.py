"""What nearfar.distributed does to a cluster: what workers hold, and the loss of one."""

import gc
import os
import signal
import time

import numpy as np
import pytest

import nearfar as nf
from distributed_support import da, distributed, local_client
from support import assert_same, run_python, walks

nd = pytest.importorskip("nearfar.distributed")


@pytest.fixture(scope="module")
def client():
    with local_client(2) as client:
        yield client


def made_on_the_workers(rows, columns, chunks):
    return da.random.default_rng(0).normal(size=(rows, columns), chunks=(rows // chunks, columns))


def peak(client, job, measure):
    """The most that `measure` makes of the scheduler, at any change while the job runs."""
    scheduler, figures = client.cluster.scheduler, []

    class Watch(distributed.SchedulerPlugin):
        name = "watch"

        def transition(self, *_, **__):
            figures.append(measure(scheduler))

    scheduler.add_plugin(Watch())
    try:
        job()
    finally:
        scheduler.remove_plugin("watch")
    return max(figures)


def bytes_held(worker):
    """A chunk that is lent out has further keys, but counts once."""
    held = {
        min(task.dependencies, key=id) if "lend" in task.prefix.name else task
        for task in worker.has_what
    }
    return sum(task.nbytes for task in held)


# Shapes at which the summaries are small beside the chunks.
HOLDING = {
    "neighbors": ((800, 600), lambda X: nd.neighbors(X, metric="euclidean")),
    "sample": ((8000, 40), lambda X: nd.sample(X, count=4, metric="euclidean")),
    "search": ((8000, 40), lambda X: nd.search(np.eye(3, 40), X, channels_first=False)),
    "kmeans": ((8000, 40), lambda X: nd.kmeans(X, 2, init="random", max_iter=0)),
    "pca": ((8000, 40), lambda X: nd.pca(X, k=1)),
}


@pytest.mark.parametrize("name", HOLDING)
def test_no_worker_holds_the_whole_input(client, name):
    shape, job = HOLDING[name]
    workers = list(client.nthreads())
    # Left to itself, a busy scheduler may put nearly all chunks on one worker.
    with pytest.importorskip("dask").annotate(workers=lambda key: [workers[key[1] % 2]]):
        X = made_on_the_workers(*shape, 16)
    X = client.persist(X, optimize_graph=False)
    distributed.wait(X)
    assert [len(keys) >= 8 for keys in client.has_what().values()] == [True, True]
    held = peak(client, lambda: job(X), lambda it: max(map(bytes_held, it.workers.values())))
    assert X.nbytes / 2 <= held < X.nbytes


def forget_earlier_tasks(client):
    """Futures in reference cycles keep theirs until they are collected."""
    for _ in range(100):
        gc.collect()
        if not client.cluster.scheduler.tasks:
            return
        time.sleep(0.05)


def test_the_graph_does_not_grow_with_the_rounds(client, monkeypatch):
    monkeypatch.setattr(nd._sample, "ROUNDS_REMEMBERED", 4)
    monkeypatch.setattr(nd._kmeans, "LIGHT_PRODUCTS", 0)
    X = made_on_the_workers(8000, 20, 2)
    for job in (
        lambda: nd.kmeans(X, 9, init="random", tol=0, max_iter=20),
        lambda: nd.sample(X, count=20, rule="chain", radius=0),
    ):
        forget_earlier_tasks(client)
        assert peak(client, job, lambda it: len(it.tasks)) < 30  # the rounds make 40 or more


@pytest.mark.parametrize("is_light", [True, False])
def test_only_heavy_rounds_of_kmeans_are_tasks(client, monkeypatch, is_light):
    if not is_light:
        monkeypatch.setattr(nd._kmeans, "LIGHT_PRODUCTS", 0)
    X, names, found = made_on_the_workers(3000, 5, 2), set(), []

    def note(scheduler):
        names.update(key for key in scheduler.tasks if "sums" in str(key))
        return 0

    options = {"tol": 0, "max_iter": 12, "weights": np.arange(3000) % 3}
    peak(client, lambda: found.append(nd.kmeans(X, 9, **options)), note)
    assert_same(found[0].centers, nf.kmeans(X.compute(), 9, **options).centers)
    assert (len(names) < 26) == is_light


def test_raising_in_progress_cancels_the_job(client):
    def stop(*_):
        raise KeyError("enough")

    X = made_on_the_workers(4000, 20, 4)
    with pytest.raises(KeyError, match="enough"):
        nd.neighbors(X, progress=stop)
    with pytest.raises(KeyError, match="enough"):
        nd.kmeans(X, 50, progress=stop)


class Killer:
    """A progress callable. Part of the way, it kills the worker that holds most results."""

    def __init__(self, client, after):
        self.client, self.after = client, after
        self.reports, self.lost = [], ()

    def __call__(self, done, total, unit):
        self.reports.append((done, total))
        if len(self.reports) != self.after:
            return
        worker, self.lost = max(self.client.has_what().items(), key=lambda item: len(item[1]))
        os.kill(self.client.run(os.getpid, workers=[worker])[worker], signal.SIGKILL)

    def struck_in_mid_job(self):
        return len(self.lost) > 0 and len(self.reports) > self.after


@pytest.mark.parametrize("job", ["neighbors", "sample", "kmeans"])
def test_a_killed_worker_changes_nothing(client, job):
    client.wait_for_workers(2)
    X = walks(1500, 100, np.float32)
    inputs, options, after, part = {
        "neighbors": ([], {"k": 3, "radius": 2}, 5, "indices"),
        "sample": ([], {"count": 8, "radius": 2, "rule": "chain"}, 5, "indices"),
        "kmeans": ([8], {"max_iter": 8, "tol": 0, "init": "random"}, 1, "labels"),
    }[job]
    killer, workers = Killer(client, after), set(client.nthreads())
    pieces = da.from_array(X.astype(float), chunks=(290, 100))
    found = getattr(nd, job)(pieces, *inputs, progress=killer, **options)
    assert killer.struck_in_mid_job()
    assert len(workers - set(client.nthreads())) == 1
    wanted = getattr(nf, job)(X.astype(float), *inputs, **options)
    assert_same(np.asarray(getattr(found, part)), getattr(wanted, part))


def test_dask_is_optional_and_a_client_is_needed():
    output = run_python("""
        import sys
        import nearfar
        assert "dask" not in sys.modules
        sys.modules["distributed"] = None
        try:
            import nearfar.distributed
        except ImportError as error:
            print(error)
        del sys.modules["distributed"]
        import nearfar.distributed
        try:
            nearfar.distributed.pca([[1]])
        except RuntimeError as error:
            print(error)
    """)
    assert "pip install 'dask[array,distributed]'" in output
    assert "needs a client" in output
