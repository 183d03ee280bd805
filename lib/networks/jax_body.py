"""A `Body` for a JAX pair (apply, weights). Compiled code is kept for each `apply`."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ..checks import Array
from .body import Factors, Inputs, PullBack, Weights
from .jax_layers import row_gradients

Apply = Callable[[Weights, Any], Any]

JAX_FORMATS = "float32", "float64"


class JaxBody:
    def __init__(self, apply: Apply, weights: Weights) -> None:
        self.apply = apply
        self.start = jax.tree.map(jnp.array, weights)
        self.leaves, self.structure = jax.tree.flatten(self.start)
        if not self.leaves or any(leaf.dtype.name not in JAX_FORMATS for leaf in self.leaves):
            raise TypeError("network must have weights, all in float32 or float64")
        self.dtype = jnp.result_type(*self.leaves)

    def sharing_cores(self) -> AbstractContextManager[None]:
        return nullcontext()

    def flatten(self, weights: Weights) -> Array:
        return np.concatenate([np.ravel(leaf) for leaf in jax.tree.leaves(weights)], dtype=float)

    def unflatten(self, vector: Array) -> Weights:
        parts = np.split(vector, np.cumsum([leaf.size for leaf in self.leaves[:-1]], dtype=int))
        leaves = [
            jax.device_put(part.reshape(leaf.shape).astype(leaf.dtype))
            for part, leaf in zip(parts, self.leaves, strict=True)
        ]
        return jax.tree.unflatten(self.structure, leaves)

    def network_with(self, weights: Weights) -> tuple[Apply, Weights]:
        return self.apply, weights

    def features(self, weights: Weights, inputs: Inputs) -> Array:
        return np.asarray(_forward(self.apply, weights, self._cast(inputs)), float)

    def linearise(self, weights: Weights, inputs: Inputs) -> tuple[Array, PullBack]:
        features, transpose = _linearise(self.apply, weights, self._cast(inputs))

        def pull_back(force: Array, onto: Weights) -> Weights:
            return _pull_back(transpose, force.astype(features.dtype), onto)

        return np.asarray(features, float), pull_back

    def row_gradients(self, inputs: Inputs, probe: Array) -> list[Factors]:
        pairs = row_gradients(self.apply, self.start, self._cast(inputs), probe.astype(self.dtype))
        return [Factors(np.asarray(left), np.asarray(right)) for left, right in pairs]

    def _cast(self, inputs: Inputs) -> Inputs:
        return inputs.astype(self.dtype, copy=False) if inputs.dtype.kind == "f" else inputs


@partial(jax.jit, static_argnums=0)
def _forward(apply: Apply, weights: Weights, inputs: Any) -> Any:
    return apply(weights, inputs)


@partial(jax.jit, static_argnums=0)
def _linearise(apply: Apply, weights: Weights, inputs: Any) -> Any:
    return jax.vjp(lambda weights: apply(weights, inputs), weights)


@jax.jit
def _pull_back(transpose: Any, force: Any, onto: Weights) -> Weights:
    (gradient,) = transpose(force)
    return jax.tree.map(jnp.add, onto, gradient)
