"""Small pickles of each estimator, which every later release must open.

Run this file, with the package on PYTHONPATH, to store those of a new format. Stored ones are never
rewritten.
"""

import pickle
import sys
from pathlib import Path

import numpy as np

from nearfar import estimators

FOLDER = Path(__file__).with_name("pickles")


def fitted():
    """For each name, an estimator, further input, and the method to call with that."""
    rng = np.random.default_rng(0)
    table = rng.normal(size=(16, 4)).cumsum(axis=1)
    series = [rng.normal(size=(length, 2)).astype(np.float32) for length in rng.integers(3, 7, 16)]
    band = {"metric": "dtw", "metric_params": {"radius": 2}}
    cases = {
        "kmeans": (estimators.KMeans(3, random_state=0), table),
        "pca": (estimators.PCA(2, whiten=True), table),
        "isomap": (estimators.Isomap(), table),
        "isomap_landmarks": (estimators.Isomap(landmarks=6, **band), series),
        "series_kmeans": (estimators.TimeSeriesKMeans(random_state=0, **band), series),
        "kmedoids": (estimators.KMedoids(3, random_state=0, **band), series),
        "classifier": (estimators.KNeighborsClassifier(3, weights="distance", **band), series),
    }
    for name, (model, X) in cases.items():
        method = "transform" if hasattr(model, "transform") else "predict_proba"
        yield name, model.fit(X[:12], list("abc") * 4), X[12:], method


def store():
    version = estimators.KMeans().__getstate__()["_nearfar_format"]
    path = FOLDER / f"format{version}.pickle"
    if path.exists():
        sys.exit(f"{path} exists")
    cases = {
        name: (model, X, method, getattr(model, method)(X)) for name, model, X, method in fitted()
    }
    path.write_bytes(pickle.dumps(cases, protocol=4))


if __name__ == "__main__":
    store()
