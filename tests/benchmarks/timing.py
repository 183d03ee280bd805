"""How the benchmarks measure, and the rows that they print."""

import time
import tracemalloc
from typing import NamedTuple


class Row(NamedTuple):
    job: str
    ours: str
    beside: str = ""
    result: str = ""
    target: str = ""


def best_times(*jobs, budget=1.0):
    """The least time of each job. They take turns until each has had about `budget` seconds."""
    spent = [[] for _ in jobs]
    while waiting := [i for i, past in enumerate(spent) if _wants_more(past, budget)]:
        for i in waiting:
            start = time.perf_counter()
            jobs[i]()
            spent[i].append(time.perf_counter() - start)
    return [min(past) for past in spent]


def _wants_more(past, budget):
    total = sum(past)
    return (total < budget and len(past) < 2000) or (len(past) < 3 and total < 5 * budget)


def peak_bytes(job):
    """The most memory that numpy and Python hold during a job, beyond what they held before."""
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def duration(seconds):
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{float(f'{seconds * scale:.3g}'):g} {unit}"


def verdict(target, met):
    return f"{target}: {'met' if met else 'MISSED'}"


def alone(job, ours, limit=None):
    """Time one job, against a limit in seconds if it has one."""
    (seconds,) = best_times(ours)
    target = verdict(f"under {duration(limit)}", seconds < limit) if limit else ""
    return Row(job, duration(seconds), target=target)


def race(job, ours, name, theirs, speedup):
    """Time a job beside a peer, which it should beat by the factor `speedup`."""
    mine, peer = best_times(ours, theirs)
    return Row(
        job,
        duration(mine),
        f"{name}, {duration(peer)}",
        f"{peer / mine:,.1f}×",
        verdict(f"{speedup:g}×", peer / mine >= speedup),
    )
