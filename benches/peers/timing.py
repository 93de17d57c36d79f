"""The method of timing.rs, for the peers that run in Python."""

import time


def best_time(repeat):
    """The least microseconds per repetition, over 0.2 s of batches that each last at least 5 ms."""
    repeat(1)
    begun, count, best = time.perf_counter(), 1, float("inf")
    while time.perf_counter() - begun < 0.2 or best == float("inf"):
        start = time.perf_counter()
        repeat(count)
        took = time.perf_counter() - start
        if took < 0.005:
            count *= 2
        else:
            best = min(best, 1e6 * took / count)
    return best
