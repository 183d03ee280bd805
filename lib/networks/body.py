"""What the flows need of a network's body φ(x|θ), whichever framework holds it."""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

from numpy.typing import NDArray

from ..checks import Array

Weights = Any  # θ in the framework's own form, which nothing changes in place
Inputs = NDArray[Any]
PullBack = Callable[[Array, Weights], Weights]  # (g, θ) to θ + (∂φ/∂θ)ᵀg


class Factors(NamedTuple):
    """The gradient of row s in one array of weights, as the outer product left[s] ⊗ right[s]."""

    left: NDArray[Any]
    right: NDArray[Any]


class Body(Protocol):
    start: Weights

    def sharing_cores(self) -> AbstractContextManager[None]:
        """The context in which to alternate between the network and numpy's linear algebra."""

    def flatten(self, weights: Weights) -> Array: ...

    def unflatten(self, vector: Array) -> Weights: ...

    def network_with(self, weights: Weights) -> Any:
        """A network of the caller's kind, which shares nothing that can change with theirs."""

    def features(self, weights: Weights, inputs: Inputs) -> Array: ...

    def linearise(self, weights: Weights, inputs: Inputs) -> tuple[Array, PullBack]:
        """The features, and their vector–Jacobian product."""

    def row_gradients(self, inputs: Inputs, probe: Array) -> list[Factors]:
        """The gradient of probe·φ for each row, at the start.

        For a dense layer `left` is its input, whatever the probe. For other weights it is one.
        """


def body_of(network: Any) -> Body:
    if isinstance(network, tuple | list) and len(network) == 2 and callable(network[0]):
        from .jax_body import JaxBody

        return JaxBody(*network)
    if "torch" in sys.modules and isinstance(network, sys.modules["torch"].nn.Module):
        from .torch_body import TorchBody

        return TorchBody(network)
    raise TypeError(
        "network must be a torch.nn.Module or a JAX pair (apply, weights), "
        f"not {type(network).__name__}"
    )
