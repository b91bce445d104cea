"""Selects well-separated signals, and then tells which one a noisy, slowed-down read came from."""

import numpy as np

import nearfar as nf

rng = np.random.default_rng(0)
signals = rng.normal(size=(500, 12)).repeat(5, axis=1).astype(np.float32)

picks = nf.sample(signals, threshold=25, cost="absolute", normalize="z")
barcodes = signals[picks.indices]
least = nf.distances(barcodes, condensed=True, cost="absolute", normalize="z").min()
print(f"{len(barcodes)} picks, at least {least:.1f} apart")

read = barcodes[3].repeat(rng.integers(1, 4, size=60))
read += rng.normal(scale=0.1, size=len(read))
nearest = nf.neighbors([read], barcodes, cost="absolute", normalize="z")
print(f"a read of pick 3, {len(read)} samples long, is nearest to pick {nearest.indices[0, 0]}")
