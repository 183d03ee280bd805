from functools import partial

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lib
from tests.support import FIVE_LEVELS, optional

EXPERIMENT = partial(lib.simulate_ridge, FIVE_LEVELS, [80, 900], 10)


def losses(**options):
    return lib.replicas(EXPERIMENT, 8, rng=5, **options).values("loss")


def test_the_same_for_any_number_of_workers():
    assert_array_equal(losses(n_jobs=2), losses())
    with joblib.parallel_config("threading", n_jobs=3):
        threaded = losses()
    assert_array_equal(threaded, losses())
    assert len(np.unique(threaded)) == threaded.size


def test_the_same_on_a_dask_cluster():
    distributed = optional("distributed")
    cluster = distributed.LocalCluster(
        2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, distributed.Client(cluster) as client, joblib.parallel_config("dask", n_jobs=-1):
        on_cluster = losses()
        workers = set(client.scheduler_info()["workers"])
        used = lib.replicas(lambda rng: distributed.get_worker().address, 4, rng=0).runs
    assert set(used) <= workers
    assert_array_equal(on_cluster, losses())


def test_mean_and_standard_error():
    runs = lib.replicas(lambda rng: rng.normal([0, 5], [1, 2]), 2500, rng=0)
    assert_allclose(runs.stderr(), [0.02, 0.04], rtol=0.06)
    assert (abs(runs.mean() - [0, 5]) < 4 * runs.stderr()).all()


def test_a_wrong_field_is_named():
    runs = lib.replicas(EXPERIMENT, 1, rng=0)
    for field in None, "lost":
        with pytest.raises(ValueError, match="field"):
            runs.mean(field)
    with pytest.raises(ValueError, match="n_runs"):
        runs.stderr("loss")
