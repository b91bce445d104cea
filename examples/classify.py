"""Chooses the band of a DTW classifier by cross-validation. It needs scikit-learn."""

import numpy as np
from sklearn.model_selection import GridSearchCV

from nearfar.estimators import KNeighborsClassifier

rng = np.random.default_rng(0)
labels = np.arange(60) % 2
# A narrow or a wide pulse, anywhere near the middle.
distance = np.arange(80) - rng.uniform(20, 60, size=(60, 1))
pulses = np.exp(-((distance / (2 + 2 * labels[:, None])) ** 2))

bands = [{"radius": 0}, {"radius": 40}]
search = GridSearchCV(KNeighborsClassifier(1), {"metric_params": bands}).fit(pulses, labels)
for band, score in zip(bands, search.cv_results_["mean_test_score"], strict=True):
    print(f"radius {band['radius']}: {score:.0%} right")
