"""Farthest points in clouds in 3-D, beside fpsample."""

from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np

import gpu_peers
import nearfar as nf
from harness import Bench, Figure, Row, add_peers, median_time, require_equal
from machine import resident
from pins import on_host
from workloads import point_cloud


@dataclass(frozen=True)
class Sampling:
    device: str
    kind: str
    count: int
    points: int
    clouds: int = 1
    target: float | None = None  # in ms; on the CPU, half of fpsample's time

    def row(self) -> Row:
        batch = f"x{self.clouds}" if self.clouds > 1 else ""
        name = f"clouds-{self.device}-{self.kind}-{self.count}of{self.points}{batch}"
        return Row(name, self.device, self.measure)

    def measure(self, bench: Bench) -> Figure:
        clouds = np.stack([point_cloud(self.kind, self.points, at) for at in range(self.clouds)])
        job: Any = nf.sample_many if self.clouds > 1 else nf.sample
        data = resident(self.device, clouds if self.clouds > 1 else clouds[0])
        options = {"metric": "euclidean", "device": self.device, "threads": bench.threads}
        seconds, picks = median_time(lambda: job(data, count=self.count, **options), bench.repeats)
        _check(
            clouds[-1],
            *(
                on_host(part).reshape(-1, self.count)[-1]
                for part in (picks.indices, picks.distances)
            ),
        )
        figure = Figure(1e3 * seconds, "ms", target=self.target)
        if self.device == "cpu" and bench.with_peers and find_spec("fpsample"):
            figure.peers = {"fpsample": 1e3 * self.fpsample_seconds(clouds, bench)}
            figure.target = figure.peers["fpsample"] / 2
        if self.device == "cuda":
            batch = data.reshape(clouds.shape)
            add_peers(bench, figure, gpu_peers.farthest_points(bench, batch, self.count))
        return figure

    def fpsample_seconds(self, clouds: Any, bench: Bench) -> float:
        """At its best height. It has one thread, so a batch's time is divided among them all."""
        import fpsample

        def seconds(height: int) -> float:
            select = fpsample.bucket_fps_kdline_sampling
            return median_time(lambda: select(clouds[0], self.count, height, 0), 3)[0]

        return min(map(seconds, range(5, 12))) * -(-self.clouds // bench.threads)


def _check(cloud: Any, indices: Any, won_by: Any) -> None:
    """Some picks must be the first of the points that lie farthest from the earlier picks."""
    for at in (1, len(indices) // 3, len(indices) - 1):
        apart = nf.neighbors(cloud, cloud[indices[:at]], metric="euclidean", device="cpu").distances
        require_equal("a pick", (indices[at], won_by[at]), (apart.argmax(), apart.max()))


def rows() -> list[Row]:
    shapes = [(4096, 16_384), (30_000, 120_000), (10_000, 1_000_000), (1024, 8192, 32)]
    return [
        sampling.row()
        for kind in ("cube", "scan")
        for sampling in (
            Sampling("cuda", kind, 1024, 8192, 32, target=1.1),
            Sampling("cuda", kind, 4096, 16_384, target=5),
            Sampling("cuda", kind, 10_000, 120_000, target=25),
            Sampling("cuda", kind, 10_000, 1_000_000),
            *(Sampling("cpu", kind, *shape) for shape in shapes),
        )
    ]
