"""A million embeddings in a mapped file of 3 GB: the time of each call, and its own memory."""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

import lib
from lib.estimators import LeaveOneOutRidgeClassifier
from tests.benchmarks.timing import Row, duration, peak_bytes, verdict

SHAPE = 1_000_000, 768
N_CLASSES = 10
ROWS_AT_ONCE = 10_000


def write_embeddings(path):
    """Layer-normed, as a transformer's are, so that the columns are dependent to float32."""
    rng = np.random.default_rng(0)
    features = np.lib.format.open_memmap(path, "w+", np.float32, SHAPE)
    scales = np.arange(1, SHAPE[1] + 1, dtype=np.float32) ** -0.5
    for start in range(0, SHAPE[0], ROWS_AT_ONCE):
        rows = rng.standard_normal((ROWS_AT_ONCE, SHAPE[1]), np.float32) * scales
        rows -= rows.mean(axis=1, keepdims=True)
        features[start : start + ROWS_AT_ONCE] = rows / rows.std(axis=1, keepdims=True)
    features.flush()
    return features[:, :N_CLASSES] + 3 * rng.standard_normal((SHAPE[0], N_CLASSES))


def rows():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "features.npy"
        scores = write_embeddings(path)
        x, y, labels = np.load(path, mmap_mode="r"), scores[:, 0].copy(), scores.argmax(axis=1)
        jobs = {
            "leave_one_out, 20 couplings": partial(
                lib.leave_one_out, x, y, np.geomspace(1e-2, 1e4, 20)
            ),
            "leave_one_out, the search": partial(lib.leave_one_out, x, y),
            "the classifier, 10 classes": partial(LeaveOneOutRidgeClassifier().fit, x, labels),
            "Monitor.record, 10 classes": partial(lib.Monitor(classes=True).record, x, labels),
        }
        for name, job in jobs.items():
            start = time.perf_counter()
            peak = peak_bytes(job)
            seconds = time.perf_counter() - start
            target = verdict("under 1 GB", peak < 1e9)
            yield Row(name, duration(seconds), "", f"{peak / 1e6:.0f} MB", target)
