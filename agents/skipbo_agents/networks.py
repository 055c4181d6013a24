"""Trained policy networks, run with NumPy alone."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from skipbo_env import IllegalMoveError, SkipBoError, View, encode
from skipbo_env.checks import flag, one_of
from skipbo_env.errors import shorten
from skipbo_env.kernels.actions import ACTIONS
from skipbo_env.kernels.state import Array
from skipbo_env.observations import move_fields, planes
from skipbo_env.rules import MAX_PLAYERS

ENCODING_VERSION = 1  # of the named observations


class Network:
    """Plays the legal move with the highest score.

    On `moves` it scores each row with ReLU layers, as `MovePolicy` does. On `planes` it scores all
    actions at once with tanh layers, as SB3's `MlpPolicy` does.
    """

    def __init__(self, tensors: Mapping[str, Array], metadata: Mapping[str, Any]) -> None:
        self.tensors, self.metadata = tensors, metadata
        self.observation = one_of("observation", metadata.get("observation"), ("moves", "planes"))
        self.pad_seats = flag("pad_seats", metadata.get("pad_seats"))
        if metadata.get("encoding_version") != ENCODING_VERSION:
            raise SkipBoError(
                f"it was trained on version {shorten(metadata.get('encoding_version'))} of the "
                f"encoding, and this release has {ENCODING_VERSION}; upgrade skipbo, or train again"
            )
        try:
            self._layers = [
                (np.array(tensors[f"{name}.weight"].T, np.float32, order="C"), bias)
                for name in metadata["layers"]
                for bias in [np.array(tensors[f"{name}.bias"], np.float32)]
            ]
            if self.observation == "moves":
                self._scale = np.array(tensors["scale"], np.float32)
            fitting = self._fits()
        except (LookupError, TypeError, ValueError):
            fitting = False
        if not fitting:
            raise SkipBoError(
                f"its layers don't fit each other or the {self.observation!r} observation; "
                "use the file as a run wrote it"
            )

    def _fits(self) -> bool:
        inputs = width = len(self._layers[0][0])
        for weight, bias in self._layers:
            if bias.ndim != 1 or weight.shape != (width, len(bias)):
                return False
            width = len(bias)
        if self.observation == "moves":
            return (inputs,) == self._scale.shape == (len(move_fields.FIELDS),) and width == 1
        seats, rest = divmod(inputs - planes.TABLE_SIZE, planes.SEAT_SIZE)
        return 2 <= seats <= MAX_PLAYERS and rest == 0 and width == ACTIONS

    def act(self, view: View) -> int:
        if not view.legal_actions:
            raise IllegalMoveError(
                f"seat {view.seat} has no move now; ask the seat that is to move"
            )
        observation = encode(view, self.observation, self.pad_seats)
        return int(self.act_batch(observation[None], view.action_mask[None])[0])

    def act_batch(self, observations: Array, masks: Array) -> Array:
        if self.observation == "moves":
            scores = np.full(masks.shape, -np.inf, np.float32)
            games, actions = masks.nonzero()
            rows = observations[games, actions]
            # Of equal rows score only the first, or rounding would decide between them.
            first = rows[:, move_fields.SAME_AS] - 1
            scored = (first == actions) | (masks[games, first] == 0)
            scores[games[scored], actions[scored]] = self._run(rows[scored] * self._scale)[:, 0]
        else:
            self._check_seats(observations.shape[1])
            scores = np.where(masks, self._run(observations.astype(np.float32)), -np.inf)
        best: Array = scores.argmax(axis=1)
        return best

    def _run(self, values: Array) -> Array:
        for depth, (weight, bias) in enumerate(self._layers):
            if depth and self.observation == "moves":
                np.maximum(values, np.float32(0), out=values)
            elif depth:
                np.tanh(values, out=values)
            values = values @ weight
            values += bias
        return values

    def _check_seats(self, inputs: int) -> None:
        trained, here = (
            (size - planes.TABLE_SIZE) // planes.SEAT_SIZE
            for size in (len(self._layers[0][0]), inputs)
        )
        if trained != here:
            raise SkipBoError(
                f"this network was trained for {trained} players, and the table has {here}; "
                f"play with {trained}, or train with pad_seats = true"
            )
