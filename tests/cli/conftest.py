"""Running the built command."""

import csv
import io
import subprocess

import numpy as np
import pytest


class Command:
    def __init__(self, path, folder):
        self.path = path
        self.folder = folder

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, np.ndarray):
            with path.open("wb") as file:
                np.save(file, content)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def __call__(self, *arguments, status=0, **options):
        options.setdefault("stdout", subprocess.PIPE)
        done = subprocess.run(
            [self.path, *map(str, arguments)],
            cwd=self.folder,
            stderr=subprocess.PIPE,
            timeout=120,
            check=False,
            **options,
        )
        done.stdout = (done.stdout or b"").decode()
        done.stderr = done.stderr.decode()
        assert done.returncode == status, done.stderr
        assert "Sanitizer" not in done.stderr, done.stderr
        assert "runtime error" not in done.stderr, done.stderr
        return done

    def error(self, *arguments, status=1, **options):
        done = self(*arguments, status=status, **options)
        assert done.stdout == ""
        return done.stderr.splitlines()[-1]

    def table(self, *arguments, **options):
        """The output's columns, by heading."""
        rows = list(csv.reader(io.StringIO(self(*arguments, **options).stdout, newline="")))
        return {column[0]: list(column[1:]) for column in zip(*rows, strict=True)}

    def array(self, *arguments, **options):
        self(*arguments, "-o", "result.npy", **options)
        return np.load(self.folder / "result.npy")

    def assert_reads(self, name, series, *options, dtype=np.float64, **more):
        """That the file holds `series`, judged by their distances to two others."""
        channels = np.reshape(series[0], (len(series[0]), -1)).shape[1]
        probes = np.random.default_rng(0).normal(size=(2, 3, channels)).astype(dtype)
        lines = [":".join(",".join(map(repr, c.tolist())) for c in p.T) for p in probes]
        self.write("probes.ts", "@data\n" + "\n".join(lines) + "\n")
        found = self.array("distances", name, "probes.ts", "--cost", "absolute", *options, **more)
        wanted = [[self.dtw(np.asarray(s, dtype), p, "absolute") for p in probes] for s in series]
        np.testing.assert_allclose(found, wanted, rtol=1e-13 if dtype == np.float64 else 1e-6)

    @staticmethod
    def dtw(x, y, cost="squared", radius=None, penalty=0, root=True, open_ends=False):
        """The definition, in the type of x."""
        x, y = np.reshape(x, (len(x), -1)), np.reshape(y, (len(y), -1))
        n, m = len(x), len(y)
        sums = np.full((n + 1, m + 1), np.inf, x.dtype)
        sums[0, : m + 1 if open_ends else 1] = 0
        for i, j in np.ndindex(n, m):
            if radius is None or -radius - max(0, n - m) <= j - i <= radius + max(0, m - n):
                gap = x[i] - y[j]
                best = min(sums[i, j], min(sums[i, j + 1], sums[i + 1, j]) + penalty)
                sums[i + 1, j + 1] = best + (abs(gap) if cost == "absolute" else gap * gap).sum()
        total = sums[n].min() if open_ends else sums[n, m]
        return np.sqrt(total) if root and cost == "squared" else total


@pytest.fixture
def cli(build_dir, tmp_path):
    return Command(build_dir / "nearfar", tmp_path)
