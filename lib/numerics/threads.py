"""One thread for the linear algebra: repeatable sums, and no hand-offs on small matrices.

Most limits hold for the whole process. If each call restored what it had found, the later of two
that overlap would restore the other's limit, for good. So a call that finds a limit leaves it be.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache

from threadpoolctl import ThreadpoolController

_looking_and_setting = threading.Lock()


@contextmanager
def one_thread(*, only_blas: bool = False) -> Iterator[None]:
    """One thread for BLAS, OpenMP and PyTorch, as far as they are loaded."""
    import scipy.linalg  # noqa: F401  # scipy has its own BLAS, which must be loaded to be found

    with ExitStack() as undo:
        with _looking_and_setting:
            torch = sys.modules.get("torch")
            if torch and not only_blas and torch.get_num_threads() > 1:
                undo.callback(torch.set_num_threads, torch.get_num_threads())
                torch.set_num_threads(1)
            pools = _loaded_pools(len(sys.modules))
            if only_blas:
                pools = pools.select(user_api="blas")
            busy = [pool.filepath for pool in pools.lib_controllers if pool.num_threads != 1]
            if busy:
                undo.enter_context(pools.select(filepath=busy).limit(limits=1))
        yield


@lru_cache(1)
def _loaded_pools(n_modules: int) -> ThreadpoolController:
    """The search takes milliseconds, so it is repeated only once more modules have been loaded."""
    return ThreadpoolController()
