"""A `Body` for a PyTorch module, which works on a copy. Frozen parameters stay as they are."""

from collections import Counter
from contextlib import AbstractContextManager
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from torch.func import functional_call, grad, vmap

from .. import checks
from ..checks import Array
from ..numerics.threads import one_thread
from .body import Factors, Inputs, PullBack

Weights = dict[str, torch.Tensor]

TORCH_FORMATS = torch.float32, torch.float64


class TorchBody:
    def __init__(self, module: torch.nn.Module) -> None:
        self.module = deepcopy(module)
        self.scratch = deepcopy(module)  # `functional_call` does not restore a layer that is shared
        parameters = self.module.named_parameters()
        self.start = {name: each.detach() for name, each in parameters if each.requires_grad}
        if not self.start or any(each.dtype not in TORCH_FORMATS for each in self.start.values()):
            raise TypeError("network must have weights to train, all in float32 or float64")
        self.first = next(iter(self.start.values()))  # inputs take its device and format

    def sharing_cores(self) -> AbstractContextManager[None]:
        """The idle threads of BLAS spin, which makes PyTorch's up to four times as slow."""
        return one_thread(only_blas=True)

    def flatten(self, weights: Weights) -> Array:
        return np.concatenate([_numpy(each).ravel() for each in weights.values()], dtype=float)

    def unflatten(self, vector: Array) -> Weights:
        parts = torch.tensor(vector).split([each.numel() for each in self.start.values()])
        pairs = zip(self.start.items(), parts, strict=True)
        return {name: part.reshape(like.shape).to(like) for (name, like), part in pairs}

    def network_with(self, weights: Weights) -> torch.nn.Module:
        module = deepcopy(self.module)
        for name, value in weights.items():
            module.get_parameter(name).detach().copy_(value)
        return module

    @torch.no_grad()
    def features(self, weights: Weights, inputs: Inputs) -> Array:
        return _numpy(self._call(weights, self._tensor(inputs))).astype(float)

    @torch.enable_grad()
    def linearise(self, weights: Weights, inputs: Inputs) -> tuple[Array, PullBack]:
        leaves = {name: each.detach().requires_grad_() for name, each in weights.items()}
        features = self._call(leaves, self._tensor(inputs))

        def pull_back(force: Array, onto: Weights) -> Weights:
            gradients = torch.autograd.grad(
                features,
                list(leaves.values()),
                torch.tensor(force).to(features),
                retain_graph=True,
                materialize_grads=True,
            )
            return {name: onto[name] + each for name, each in zip(onto, gradients, strict=True)}

        return _numpy(features).astype(float), pull_back

    def row_gradients(self, inputs: Inputs, probe: Array) -> list[Factors]:
        rows = self._tensor(inputs)
        direction = self._tensor(probe)
        dense = self._dense_gradients(rows, direction)
        others = {name: each for name, each in self.start.items() if name not in dense}
        size = len(rows) * sum(each.numel() for each in others.values())
        checks.within_limit("inputs × the network's weights outside dense layers", size)

        def output(weights: Weights, row: torch.Tensor) -> torch.Tensor:
            return (self._call(weights, row[None]) * direction).sum()

        with torch.no_grad():  # which `grad` overrides for the weights that it is given
            whole = vmap(grad(output), (None, 0))(others, rows) if others else {}
        flat = [_numpy(each).reshape(len(rows), -1) for each in whole.values()]
        return [*dense.values(), *(Factors(np.ones_like(each[:, :1]), each) for each in flat)]

    @torch.enable_grad()
    def _dense_gradients(self, rows: torch.Tensor, direction: torch.Tensor) -> dict[str, Factors]:
        """The factors for each `Linear` whose weights act just once, on one vector for each row."""
        calls: list[tuple[Any, torch.Tensor, torch.Tensor]] = []

        def record(layer: Any, arguments: Any, output: torch.Tensor) -> torch.Tensor:
            calls.append((layer.weight, arguments[0].detach().clone(), output))
            return output.clone()  # the next layer may work in place

        module = deepcopy(self.module)
        for layer in module.modules():
            if type(layer) is torch.nn.Linear:
                layer.register_forward_hook(record)
        total = (module(rows) * direction).sum()

        names = {each: name for name, each in module.named_parameters() if name in self.start}
        uses = _uses(total)
        factors = {}
        for weight, layer_input, layer_output in calls:
            if weight in names and uses[weight] == 1 and layer_input.shape[:-1] == (len(rows),):
                (gradient,) = torch.autograd.grad(total, layer_output, retain_graph=True)
                factors[names[weight]] = Factors(_numpy(layer_input), _numpy(gradient))
        return factors

    def _call(self, weights: Weights, inputs: torch.Tensor) -> torch.Tensor:
        features = functional_call(self.scratch, self.start | weights, (inputs,))
        checks.instance("what network returns", features, torch.Tensor)
        return features

    def _tensor(self, values: Inputs) -> torch.Tensor:
        dtype = self.first.dtype if values.dtype.kind == "f" else None
        return torch.tensor(np.ascontiguousarray(values), dtype=dtype, device=self.first.device)


def _uses(result: torch.Tensor) -> Counter[torch.Tensor]:
    """How many operations on the way to `result` read each parameter."""
    uses: Counter[torch.Tensor] = Counter()
    waiting: list[Any] = [result.grad_fn]
    seen = set(waiting)
    while waiting:
        for node, _ in waiting.pop().next_functions:
            if hasattr(node, "variable"):
                uses[node.variable] += 1
            elif node is not None and node not in seen:
                seen.add(node)
                waiting.append(node)
    return uses


def _numpy(tensor: torch.Tensor) -> np.ndarray:
    return tensor.numpy(force=True)
