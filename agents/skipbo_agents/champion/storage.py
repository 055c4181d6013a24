"""Value networks in a weights file."""

from typing import Any

import numpy as np

from skipbo_agents.champion.network import (
    ENCODING,
    ENCODINGS,
    MAX_UNITS,
    blank_weights,
    layers,
    networks,
)
from skipbo_agents.weights import Tensors, WeightsError, read_weights, write_weights
from skipbo_env.base.errors import shorten
from skipbo_env.files import FilePath
from skipbo_env.kernels.state import Array
from skipbo_env.kernels.vectors import WIDTH

_PREFIXES = ("", "more.")  # of each network's tensors
_SCALES = ".scales"


def to_tensors(weights: Array) -> tuple[Tensors, dict[str, Any]]:
    """Half precision is plenty for play, and halves the file."""
    tensors = {name: layer.astype(np.float16) for name, layer in layers(weights).items()}
    return tensors, {"kind": "value", "encoding": ENCODINGS[int(weights[ENCODING])]}


def write_both(two: Array, more: Array, path: FilePath) -> None:
    """One file with a network for two players and one for more, about as large as one alone.

    A row of the wide layer is kept as bytes, with a scale.
    """
    if len(two) != len(more):
        raise WeightsError("the two networks differ in their units or encoding; train them alike")
    tensors: Tensors = {}
    for prefix, network in zip(_PREFIXES, (two, more), strict=True):
        own, metadata = to_tensors(network)
        wide = layers(network)["wide"]
        scales = own[f"wide{_SCALES}"] = np.abs(wide).max(axis=1, keepdims=True) / np.float32(127)
        own["wide"] = np.round(wide / np.where(scales, scales, 1)).astype(np.int8)
        tensors |= {prefix + name: tensor for name, tensor in own.items()}
    write_weights(path, tensors, metadata)


def _layer(tensors: Tensors, name: str, shape: tuple[int, ...]) -> Array | None:
    given, scales = tensors.get(name), tensors.get(name + _SCALES)
    if given is None or given.shape != shape:
        return None
    if given.dtype == np.int8:
        if scales is None or scales.shape != (*shape[:-1], 1):
            return None
        given = given * scales
    return given if (np.abs(given) < 1e3).all() else None


def read_network(path: FilePath) -> Array:
    """The weights as the kernels take them. They check no bounds, so all is checked here."""
    tensors, metadata = read_weights(path)
    if metadata.get("kind") != "value":
        raise WeightsError(f"{path} holds no value network; train one with the champion recipe")
    if metadata.get("encoding") not in ENCODINGS:
        raise WeightsError(
            f"{path} has the encoding {shorten(metadata.get('encoding'))}, and this release reads "
            f"{' and '.join(ENCODINGS)}; upgrade skipbo"
        )
    units = (0, *np.shape(tensors.get("wide", 0)))[-1]
    units = units if units in range(WIDTH, MAX_UNITS + 1, WIDTH) else WIDTH
    both = any(name.startswith(_PREFIXES[1]) for name in tensors)
    weights = blank_weights(units, ENCODINGS.index(metadata["encoding"]), both)
    for prefix, network in zip(_PREFIXES, networks(weights), strict=False):
        for name, layer in layers(network).items():
            if (given := _layer(tensors, prefix + name, layer.shape)) is None:
                raise WeightsError(
                    f"{path}: the layer {prefix + name!r} is missing, or has the wrong shape or "
                    "absurd values; use a file that the champion recipe wrote, with a lower rate "
                    "if it diverged"
                )
            layer[:] = given
    return weights
