"""The forms in which a caller may give the kernel Θ of a pool's flow."""

from typing import Any

from .. import checks
from ..checks import Array
from ..numerics.descent import check_descent
from .pool import Pool


class FrozenKernel:
    """Θ between all the rows and those of the pool. No kernel stands for D times the identity."""

    def __init__(self, kernel: Any, pool: Pool) -> None:
        from scipy.sparse import eye_array, issparse
        from scipy.sparse.linalg import LinearOperator, aslinearoperator

        n_rows = len(pool.targets)
        identity = eye_array(n_rows, format="csr")
        if kernel is None:
            if len(pool.rows) < n_rows:
                raise ValueError("held_out needs a kernel: the free flow moves only the pool")
            kernel = n_rows * identity
        elif issparse(kernel):
            kernel = aslinearoperator(kernel)
        elif not isinstance(kernel, LinearOperator):
            kernel = checks.real("kernel", kernel)
        if kernel.shape != (n_rows, n_rows):
            raise ValueError(f"kernel has shape {kernel.shape}, but features has {n_rows} rows")

        if isinstance(kernel, LinearOperator):
            self.to_all = kernel @ aslinearoperator(identity[:, pool.rows])
            self.to_pool = aslinearoperator(identity[pool.rows]) @ self.to_all
        else:
            self.to_all = kernel[:, pool.rows]
            self.to_pool = self.to_all[pool.rows]

    def move(self, force: Array) -> Array:
        """Σ_s Θ(x, x_s) g_s for every row x."""
        return self.to_all @ force

    def move_pool(self, force: Array) -> Array:
        """The same for the rows of the pool alone."""
        moved = checks.real("kernel", self.to_pool @ force)
        check_descent(self.to_pool, force, moved)
        return moved
