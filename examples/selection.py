"""Selects signals that lie far apart, and tells which one a noisy, slowed-down copy came from."""

import numpy as np

import nearfar as nf

rng = np.random.default_rng(0)
signals = rng.normal(size=(500, 12)).repeat(5, axis=1).astype(np.float32)

picks = signals[nf.sample(signals, threshold=25, cost="absolute", normalize="z").indices]
least = nf.distances(picks, condensed=True, cost="absolute", normalize="z").min()
print(f"{len(picks)} picks, at least {least:.1f} apart")

copy = picks[3].repeat(rng.integers(1, 4, size=60))
copy += rng.normal(scale=0.1, size=len(copy))
nearest = nf.neighbors([copy], picks, cost="absolute", normalize="z")
print(f"a copy of pick 3, {len(copy)} samples long, is nearest to pick {nearest.indices[0, 0]}")
