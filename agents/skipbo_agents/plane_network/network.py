"""A trained `PlanePolicy`, played with NumPy alone."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from skipbo_agents.networks import ScoringAgent, read_layer, rectify, run_layers
from skipbo_agents.plane_network.inputs import arrange, split_by_top, taps
from skipbo_env.kernels.actions import ACTIONS
from skipbo_env.kernels.state import Array


class PlaneNetwork(ScoringAgent):
    """It plays at every table, and with every deck that is not thinned below 12."""

    observation, pad_seats = "planes", False

    def __init__(
        self, tensors: Mapping[str, Array], metadata: Mapping[str, Any], sample: bool = False
    ) -> None:
        super().__init__(sample)
        self.tensors, self.metadata = tensors, metadata
        layer = partial(read_layer, tensors)

        def numbered(name: str) -> list[str]:
            found = {int(key.split(".")[1]) for key in tensors if key.startswith(f"{name}.")}
            return [f"{name}.{number}" for number in sorted(found)]

        self._first, cycles = layer("first"), numbered("cycles")
        self._from_table = [layer(f"{name}.from_table") for name in cycles]
        self._round = {
            top: [_circulant(tensors[f"{name}.weight"], top) for name in cycles] for top in (12, 13)
        }
        self._heads = [[layer(name) for name in numbered(head)] for head in ("plays", "endings")]

    def scores(self, observations: Array, masks: Array) -> Array:
        """By game and action. It is -inf for an illegal move, and for all but one of equal ones."""
        scores = np.empty((len(observations), ACTIONS), np.float32)
        for rows in split_by_top(observations, masks):
            scores[rows] = self._score(observations[rows], masks[rows])
        return scores

    def _score(self, observations: Array, masks: Array) -> Array:
        inputs = arrange(observations, masks)
        count, top, _ = inputs.numbers.shape
        channels = rectify(run_layers([self._first], inputs.numbers.reshape(count * top, -1)))
        for matrix, from_table in zip(self._round[top], self._from_table, strict=True):
            mixed = (channels.reshape(count, -1) @ matrix).reshape(count, top, -1)
            mixed += run_layers([from_table], inputs.table)[:, None]
            channels += rectify(mixed).reshape(channels.shape)
        channels = np.concatenate([channels, np.zeros_like(channels[:1])])
        scores = np.full(count * ACTIONS, -np.inf, np.float32)
        for head, moves in zip(self._heads, (inputs.plays, inputs.endings), strict=True):
            moved = channels[moves.numbers].reshape(-1, 2 * channels.shape[1])
            values = run_layers(head, np.concatenate([moved, moves.inputs], axis=1))
            scores[moves.places] = values.squeeze(1)
        return scores.reshape(count, ACTIONS)


def _circulant(weight: Array, top: int) -> Array:
    """One matrix from all the numbers' channels to all, with the same weights at each distance."""
    matrix = weight[taps(top)].transpose(0, 2, 1, 3).astype(np.float32)
    return matrix.reshape(top * weight.shape[1], -1)
