"""Finds what kinds of recordings there are, and then where one kind occurs in a long recording."""

import numpy as np

import nearfar as nf

rng = np.random.default_rng(0)
kinds = np.arange(150) % 3
# One, two or three swings, at uneven paces and in 40 to 60 samples.
times = [np.linspace(0, 1, rng.integers(40, 61)) ** rng.uniform(0.8, 1.2) for _ in kinds]
recordings = [
    np.sin(2 * np.pi * (1 + kind) * time) + rng.normal(scale=0.1, size=len(time))
    for kind, time in zip(kinds, times, strict=True)
]

# With more neighbours than a kind has members, the graph is in one part.
found = nf.embed(recordings, neighbors=55, clusters=3)
print("clusters of the map:", np.bincount(np.asarray(found.labels)))

clusters = nf.kmeans(recordings, 3, metric="dtw", n_init=3)
print("clusters under DTW:", np.bincount(clusters.labels))

log = rng.normal(scale=0.1, size=100_000)
log[70_000 : 70_000 + len(recordings[2])] = recordings[2]
typical = clusters.centers[clusters.labels[2]]
place = nf.search(typical, log, metric="dtw", radius=10, normalize=None).positions[0]
print(f"three swings occur near sample {round(place, -2)}")
