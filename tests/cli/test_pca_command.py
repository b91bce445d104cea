"""nearfar pca, the drop-in pca, and SVD_and_PCA."""

import ctypes
import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

INCLUDE = Path(__file__).resolve().parents[2] / "include"
CROSS = "kind,x,y\np,14,1\nq,6,1\nr,10,3\ns,10,-1\n"  # the arms are 4 and 2


def graded(m, n):
    return np.random.default_rng(m * n).normal(1, 1, (m, n)) * np.geomspace(1, 0.05, n)


def retained(table, percent):
    shares = 100 * np.cumsum(np.linalg.svd(table, compute_uv=False) ** 2) / (table**2).sum()
    k = int(np.searchsorted(shares, percent - 1e-11)) + 1
    return k, shares[k - 1]


def ratios_of(done):
    listed = done.stderr.split("variance ratios: ")[1].removesuffix(", ...\n")
    return [float(ratio) for ratio in listed.split(",")]


def test_scores_and_components(cli, device):
    table = cli.write("t.csv", CROSS)
    scores = cli.table("pca", table, "-k", 2, "--components", "c.json", "--device", device)
    assert scores.pop("kind") == list("pqrs")
    assert list(scores) == ["pc0", "pc1"]
    np.testing.assert_allclose(
        np.float64(list(scores.values())), [[4, -4, 0, 0], [0, 0, 2, -2]], atol=1e-14
    )
    written = json.loads((cli.folder / "c.json").read_text())
    assert written["columns"] == ["x", "y"]
    np.testing.assert_allclose(written["components"], np.eye(2), atol=1e-15)
    np.testing.assert_allclose(written["variances"], [32 / 3, 8 / 3])
    done = cli("pca", table, "--retain", 0.75, "--components", "c.csv")
    assert "1 component with 80.00% of the variance" in done.stderr
    assert (cli.folder / "c.csv").read_text().startswith("x,y\n1,")


@pytest.mark.parametrize("flags", ["--scale", "--whiten", "--no-center", "--solver jacobi"])
def test_flags_reach_the_library(cli, flags):
    X = graded(30, 5)
    Y = X - (0 if flags == "--no-center" else X.mean(axis=0))
    U, s, _ = np.linalg.svd(Y / (X.std(axis=0, ddof=1) if flags == "--scale" else 1))
    wanted = U[:, :3] * (np.sqrt(29) if flags == "--whiten" else s[:3])
    found = cli.array("pca", cli.write("t.npy", X), "-k", 3, *flags.split())
    np.testing.assert_allclose(found * np.sign(found[0] * wanted[0]), wanted, atol=1e-10)


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("", 2, "needs either -k or --retain"),
        ("-k 1 --retain 0.5", 2, "-k or --retain, not both"),
        ("--retain 90", 2, "such as 0.9, not 90"),
        ("--retain 0", 2, "above 0"),
        ("-k 3", 1, "-k "),
        ("-k 1 --components t.csv", 2, "--components t.csv would overwrite an input"),
    ],
)
def test_faults_are_named(cli, flags, status, message):
    assert message in cli.error("pca", cli.write("t.csv", CROSS), *flags.split(), status=status)


def test_real_tables(cli, shared_data):
    tables = shared_data / "tables"
    assert cli.array("pca", tables / "iris_stndardized", "--retain", 0.9).shape == (150, 2)
    assert cli("compat", "pca", tables / "iris_stndardized", 90).stdout.startswith("K GPU:2, ")
    penguins = cli("pca", tables / "penguins.csv", "-k", 4, "--scale", "--drop-missing")
    wanted = [0.68843878, 0.19312919, 0.09130898, 0.02712305]
    assert ratios_of(penguins) == pytest.approx(wanted, abs=1e-8)
    for share, k in (0.9, 21), (0.95, 29), (0.99, 41):
        digits = cli("pca", tables / "digits.csv.gz", "--label-column", -1, "--retain", share)
        assert digits.stdout.split("\n")[0].endswith(f"pc{k - 1},label")
        assert ratios_of(digits)[:2] == pytest.approx([0.14890594, 0.13618771], abs=1e-8)


def write_shaped(cli, table):
    values = " ".join(map(repr, table.ravel().tolist()))
    return cli.write("table", f"{len(table)} {table.shape[1]}\n{values}\n")


@pytest.mark.parametrize("shape", [(40, 7), (5, 9), (6, 2), (1, 1)])
def test_the_drop_in_does_not_centre(cli, device, shape):
    table = graded(*shape)
    for percent in 0, 90, 100:
        done = cli("compat", "pca", write_shaped(cli, table), percent, "--device", device)
        assert done.stdout == "K GPU:{}, retention:{:f}\n".format(*retained(table, percent))


def test_the_drop_in_by_its_link_and_its_faults(cli, build_dir):
    table = write_shaped(cli, np.diag([4.0, 3]))
    link = build_dir / "libexec/nearfar/pca"
    done = subprocess.run([link, table, "60"], cwd=cli.folder, capture_output=True, check=True)
    assert done.stdout == b"K GPU:1, retention:64.000000\n"
    for percent in 101, 0.9:
        assert "PERCENT" in cli.error("compat", "pca", table, percent, status=2)
    assert "but holds 3 values" in cli.error("compat", "pca", cli.write("cut", "2 2\n1 2\n3"), 90)


@pytest.fixture(scope="module")
def svd_and_pca(build_dir):
    function = ctypes.CDLL(build_dir / "libnearfar_compat.so").SVD_and_PCA
    function.restype = None

    def call(table, retention):
        """U, SIGMA, V_T and D_HAT, or None."""
        (m, n), given = table.shape, table.copy()
        stale = ctypes.c_double()
        U, SIGMA, V_T, D_HAT = (ctypes.pointer(stale) for _ in range(4))
        rows, columns, K = (ctypes.c_int(-1) for _ in range(3))
        outputs = map(ctypes.byref, (U, SIGMA, V_T, rows, columns, D_HAT, K))
        function(m, n, ctypes.c_void_p(given.ctypes.data), *outputs, retention)
        np.testing.assert_array_equal(given, table)
        if K.value == 0:
            assert not any((U, SIGMA, V_T, D_HAT))
            return None
        assert (rows.value, columns.value) == (n, m)
        parts = (U, (n, n)), (SIGMA, (n,)), (V_T, (m, m)), (D_HAT, (m, K.value))
        arrays = [np.ctypeslib.as_array(*part).copy() for part in parts]
        for pointer, _ in parts:
            ctypes.CDLL(None).free(pointer)
        return arrays

    return call


@pytest.mark.parametrize(
    "table",
    [
        graded(30, 7),
        graded(9, 9),
        graded(4, 11),
        graded(1, 1),
        graded(3, 1027),
        np.tile(graded(9, 2), 3),
        np.tile(graded(5, 2), 4),
        np.eye(3, 7, 4),
    ],
    ids=lambda table: "{}x{}".format(*table.shape),
)
def test_svd_and_pca(svd_and_pca, table):
    U, SIGMA, V_T, D_HAT = svd_and_pca(table, 95)
    (m, n), rank = table.shape, np.linalg.matrix_rank(table)
    values = np.linalg.svd(table, compute_uv=False)
    np.testing.assert_allclose(SIGMA[:m], values, atol=1e-13 * values[0])
    assert not SIGMA[m:].any()
    assert not V_T[rank:].any()
    np.testing.assert_allclose(U.T @ U, np.eye(n), atol=1e-12)
    np.testing.assert_allclose(V_T[:rank] @ V_T[:rank].T, np.eye(rank), atol=1e-12)
    np.testing.assert_allclose(U[:, :rank] * SIGMA[:rank] @ V_T[:rank], table.T, atol=1e-12)
    np.testing.assert_allclose(D_HAT, table @ U[:, : retained(table, 95)[0]], atol=1e-12)


def test_svd_and_pca_retains_all_up_to_the_rank(svd_and_pca):
    for table, kept in (
        (np.diag([1, 1e-9]), 2),
        (np.tile(graded(9, 2), 3), 2),
        (np.zeros((3, 2)), 1),
    ):
        assert svd_and_pca(table, 100)[3].shape[1] == kept


def test_svd_and_pca_fails_cleanly(svd_and_pca, capfd):
    assert svd_and_pca(np.array([[1, np.nan], [2, 3]]), 90) is None
    assert svd_and_pca(np.zeros((0, 3)), 90) is None
    assert svd_and_pca(np.eye(2), 101) is None
    assert capfd.readouterr().err.count("SVD_and_PCA: error: ") == 3


OWN_DECLARATION = """void SVD_and_PCA(int M, int N, double *D, double **U, double **SIGMA,
    double **V_T, int *SIGMAm, int *SIGMAn, double **D_HAT, int *K, int retention);"""
CALLER = """
extern "C" int printf(const char *, ...);
int main() {
    double D[] = {0, 3, 4, 0, 0, 0}, *U, *SIGMA, *V_T, *D_HAT;
    int m, n, K;
    SVD_and_PCA(3, 2, D, &U, &SIGMA, &V_T, &m, &n, &D_HAT, &K, 64);
    printf("%d %d %d %g %g", m, n, K, SIGMA[0], SIGMA[1]);
}
"""


@pytest.mark.parametrize(
    "declaration", [OWN_DECLARATION, "#include <nearfar/compat.h>"], ids=["own", "header"]
)
def test_a_caller_in_cpp_links(build_dir, tmp_path, declaration):
    compiler = shutil.which(os.environ.get("CXX", "c++")) or pytest.skip("no C++ compiler")
    (tmp_path / "caller.cpp").write_text(declaration + CALLER)
    flags = f"-I{INCLUDE}", f"-L{build_dir}", f"-Wl,-rpath,{build_dir}", "-lnearfar_compat"
    subprocess.run([compiler, "caller.cpp", "-o", "caller", *flags], cwd=tmp_path, check=True)
    assert subprocess.check_output([tmp_path / "caller"], text=True) == "2 3 1 4 3"
