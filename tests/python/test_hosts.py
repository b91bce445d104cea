"""The limits that a scheduler or a shell sets. tests/unit/limits.c has those of cgroups."""

import numpy as np
import pytest

import nearfar as nf
from support import run_python

THREADS = "import nearfar as nf; print(nf.info()['threads'], nf.info(threads=3)['threads'])"


@pytest.mark.parametrize(
    ("text", "most"),
    [("1", 1), ("1,4", 1), (" 1", 1), ("1000", 1000), ("0", None), ("many", None), ("", None)],
)
def test_omp_num_threads_caps_only_the_default(monkeypatch, text, most):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    default = int(run_python(THREADS).split()[0])
    monkeypatch.setenv("OMP_NUM_THREADS", text)
    assert run_python(THREADS) == f"{min(default, most or default)} 3\n"


def test_joblib_workers_share_the_cores(monkeypatch):
    joblib = pytest.importorskip("joblib")
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    infos = joblib.Parallel(n_jobs=2)(joblib.delayed(nf.info)() for _ in range(2))
    assert {info["threads"] for info in infos} == {max(1, joblib.cpu_count() // 2)}


@pytest.mark.parametrize(("n_jobs", "threads"), [(None, None), (3, 3), (-1, 8), (-3, 6), (-20, 1)])
def test_the_classifier_fits_with_n_jobs(monkeypatch, n_jobs, threads):
    estimators = pytest.importorskip("nearfar.estimators")
    seen = []
    monkeypatch.setattr(estimators._base, "info_host", lambda: {"threads": 8})
    monkeypatch.setattr(estimators._neighbors, "nearest", lambda *_, **own: seen.append(own))
    estimators.KNeighborsClassifier(1, n_jobs=n_jobs).fit(np.eye(4), [0, 1, 0, 1])
    assert [options["threads"] for options in seen] == [threads]


@pytest.mark.parametrize(("limit", "used"), [("RLIMIT_AS", "VmSize"), ("RLIMIT_DATA", "VmData")])
def test_ulimit_counts_as_the_free_memory(limit, used):
    output = run_python(
        """
        import re, resource, sys
        import numpy as np
        import nearfar as nf

        limit, used = sys.argv[1:]
        X = np.arange(20000.0)[:, None]
        size = 1024 * int(re.search(used + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
        resource.setrlimit(getattr(resource, limit), (size + 500_000_000,) * 2)
        try:
            nf.distances(X, X, device="cpu")
        except MemoryError as error:
            print(error)
        print(nf.distances(X, X[:1000], device="cpu", threads=2)[-1, 0])
        """,
        limit,
        used,
    )
    refusal, distance = output.splitlines()
    assert refusal.startswith("3.2 GB of memory is needed")
    assert 490 <= float(refusal.split(" and ")[-1].removesuffix(" MB is free")) <= 500
    assert distance == "19999.0"
