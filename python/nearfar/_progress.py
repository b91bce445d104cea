"""The line that progress=True draws."""

import sys
import time


class ProgressLine:
    """Redraws one line of standard error. A call too short to report draws nothing."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._due = 0.0
        self._width = 0

    def __call__(self, done: float, total: float, unit: str) -> None:
        elapsed = time.monotonic() - self._started
        if elapsed < self._due:
            return
        self._due = elapsed + 0.2
        if total > 0:
            self._draw(f"{done / total:4.0%}, {done:,.0f} of {total:,.0f} {unit}, {elapsed:.1f} s")
        else:
            self._draw(f"{done:,.0f} {unit}, {elapsed:.1f} s")

    def finish(self, completed: bool) -> None:
        if self._width:
            elapsed = time.monotonic() - self._started
            self._draw(f"{'100%, done in' if completed else 'stopped after'} {elapsed:.1f} s", "\n")

    def _draw(self, text: str, end: str = "") -> None:
        if sys.stderr is not None:
            print(f"\rnearfar: {text:{self._width or 1}}", end=end, file=sys.stderr, flush=True)
        self._width = len(text)
