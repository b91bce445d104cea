"""The estimators beside scikit-learn's own, with the same parameters, on arrays and on frames."""

from functools import cache, partial
from importlib import import_module
from typing import Any

import numpy as np

from cliffs import Calls, Shape
from harness import Bench, peer_module

MODULES = {"KMeans": "cluster", "PCA": "decomposition"}


def _method(
    name: str, method: str, shape: tuple[int, int, int], form: str, bench: Bench, **parameters: Any
) -> Calls:
    """`shape` is the rows of the fit, those of the method, and the columns."""
    rng, (fitted, given, width) = np.random.default_rng(1), shape
    X = rng.standard_normal((max(fitted, given), width)) * np.linspace(1, 3, width)
    labels = np.digitize(X[:fitted, 0], [-1, 0, 1])
    if name == "KMeans":
        parameters |= {"init": X[: parameters["n_clusters"]], "n_init": 1, "max_iter": 10, "tol": 0}
    X = peer_module("pandas").DataFrame(X).add_prefix("x") if form == "frame" else X.astype(form)
    table, rows = X[:fitted], X[:given]

    @cache
    def model(device: str | None) -> Any:
        if device:
            made = getattr(import_module("nearfar.estimators"), name)(
                device=device, n_jobs=bench.threads
            )
            made.set_params(**({"metric": "euclidean"} if "Neighbors" in name else {}))
        else:
            made = getattr(peer_module(f"sklearn.{MODULES.get(name, 'neighbors')}"), name)()
            made.set_params(**({"n_jobs": bench.threads} if "Neighbors" in name else {}))
        return made.set_params(**parameters).fit(table, labels)

    def call(device: str | None) -> Any:
        found = getattr(model(device), method)(rows)
        if method == "fit":
            return found.inertia_ if name == "KMeans" else found.explained_variance_
        if method == "radius_neighbors":
            return sum(map(len, found[1][:1000]))
        return np.square(np.atleast_1d(found[0] if method == "kneighbors" else found)[:1000]).sum()

    return Calls(call, {"scikit-learn": partial(call, None)}, 1e-2)


def shapes() -> list[Shape]:
    works: list[tuple[str, str, tuple[int, int, int], str, dict[str, Any]]] = [
        *(
            ("KMeans", method, (200_000, 200_000, 20), "frame", {"n_clusters": 8})
            for method in ("fit", "predict", "score", "transform")
        ),
        ("KMeans", "predict", (5000, 100_000, 128), "float32", {"n_clusters": 256}),
        ("PCA", "fit", (20_000, 20_000, 300), "float32", {}),
        ("PCA", "transform", (20_000, 20_000, 300), "float32", {}),
        ("PCA", "transform", (20_000, 20_000, 300), "float64", {}),
        ("PCA", "fit_transform", (200_000, 200_000, 50), "frame", {"n_components": 2}),
        ("NearestNeighbors", "kneighbors", (100_000, 500, 3), "float64", {}),
        ("NearestNeighbors", "kneighbors", (1_000_000, 500, 3), "float64", {}),
        ("NearestNeighbors", "kneighbors", (300_000, 20, 6), "frame", {}),
        ("NearestNeighbors", "kneighbors", (50_000, 2000, 64), "float32", {}),
        ("NearestNeighbors", "radius_neighbors", (500, 50_000, 2), "float64", {"radius": 0.2}),
        ("KNeighborsClassifier", "predict", (20_000, 20_000, 8), "float64", {}),
    ]
    return [
        Shape(
            f"estimators-{name}-{method}-{shape[0]}x{shape[2]}-{form}",
            partial(_method, name, method, shape, form, **parameters),
        )
        for name, method, shape, form, parameters in works
    ]
