"""The value network in a weights file."""

from typing import Any

import numpy as np

from skipbo_agents.champion.network import (
    BLOCK,
    ENCODING,
    ENCODINGS,
    MAX_UNITS,
    blank_weights,
    layers,
)
from skipbo_agents.weights import Tensors, WeightsError, read_weights
from skipbo_env.errors import shorten
from skipbo_env.files import FilePath
from skipbo_env.kernels.state import Array


def to_tensors(weights: Array) -> tuple[Tensors, dict[str, Any]]:
    """Half precision is plenty for play, and halves the file."""
    tensors = {name: layer.astype(np.float16) for name, layer in layers(weights).items()}
    return tensors, {"kind": "value", "encoding": ENCODINGS[int(weights[ENCODING])]}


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
    units = units if units in range(BLOCK, MAX_UNITS + 1, BLOCK) else BLOCK
    weights = blank_weights(units, ENCODINGS.index(metadata["encoding"]))
    for name, layer in layers(weights).items():
        given = tensors.get(name)
        if given is None or given.shape != layer.shape or not (np.abs(given) < 1e3).all():
            raise WeightsError(
                f"{path}: the layer {name!r} is missing, or has the wrong shape or absurd values; "
                "use a file that the champion recipe wrote, with a lower rate if it diverged"
            )
        layer[:] = given
    return weights
