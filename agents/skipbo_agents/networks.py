"""Trained policy networks, run with NumPy alone."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from skipbo_agents.advice import AT_ONCE, Adviser
from skipbo_agents.drivers import BatchDriver
from skipbo_agents.protocols import require_move
from skipbo_agents.seeds import Seed
from skipbo_env import Rules, SkipBoError, View, encode
from skipbo_env.base.checks import flag
from skipbo_env.base.errors import shorten
from skipbo_env.batch.rows import masks_of
from skipbo_env.kernels.many import NO_ACTION
from skipbo_env.kernels.state import PLAYING, Array, States
from skipbo_env.observations import encoder_for, move_fields, planes
from skipbo_env.rules import MAX_PLAYERS

ENCODING_VERSION = 1  # of the named observations

Layer = tuple[Array, Array]  # weights by input and output, and biases


class ScoringAgent(Adviser):
    """Plays the legal move with the highest score, or with `sample` draws one by their softmax.

    A subclass sets `observation` and `pad_seats`, and gives `scores`.
    """

    name = "network"
    observation: str
    pad_seats: bool
    metadata: Mapping[str, Any] = {}
    _driver = BatchDriver

    def __init__(self, sample: bool = False) -> None:
        self.sample, self._seed = flag("sample", sample), Seed()

    def scores(self, observations: Array, masks: Array) -> Array:
        """By game and action, and -inf where the action is not to be played."""
        raise NotImplementedError

    def check_rules(self, rules: Rules) -> None:
        """Raise a SkipBoError if the network's inputs can't describe such a table."""
        known = rules.top >= 12 or rules.top in self.metadata.get("low_tops", ())
        if self.observation == "planes" and not known:
            raise SkipBoError(
                f"the planes don't tell that a build pile ends at {rules.top}, and this network "
                "was not trained so; train it under these rules, or play with numbers = 12"
            )

    def reset(self, seed: int | None = None) -> None:
        """Seed the sampled moves. The same seed and view give the same move."""
        self._seed.reset(seed)

    def act(self, view: View) -> int:
        require_move(view)
        observation = encode(view, self.observation, self.pad_seats)
        seeds = np.array([self._seed.for_decision(view)]) if self.sample else None
        return int(self._choose(observation[None], view.action_mask[None], seeds)[0])

    def act_batch(self, observations: Array, masks: Array, seeds: Array | None = None) -> Array:
        """Sampled moves follow from `seeds`, a uint64 for each row, or else from `reset`."""
        scores = self.scores(observations, masks)
        if self.sample:
            return sampled_actions(scores, self._seed.draw(len(scores)) if seeds is None else seeds)
        best: Array = scores.argmax(axis=1)
        return best

    def _choose(self, observations: Array, masks: Array, seeds: Array | None) -> Array:
        """A user's subclass may have an `act_batch` that takes no seeds."""
        return self.act_batch(observations, masks, *([seeds] if self.sample else []))

    def _advice(self, rules: Rules, states: States, seeds: Array) -> Array:
        encoder = encoder_for(self.observation, rules, self.pad_seats)
        actions = np.full(len(states), NO_ACTION, np.int64)
        playing, movers = np.flatnonzero(states["status"] == PLAYING), states["mover"]
        for first in range(0, len(playing), AT_ONCE):
            rows = playing[first : first + AT_ONCE]
            observations = encoder.many(states, rows, movers[rows].astype(np.int64))
            actions[rows] = self._choose(observations, masks_of(states, rows), seeds[rows])
        return actions


def sampled_actions(scores: Array, seeds: Array) -> Array:
    """An action for each row, by the softmax of its scores. A row's random uint64 decides."""
    weights = np.exp(scores - scores.max(axis=1, keepdims=True)).cumsum(axis=1, dtype=np.float64)
    drawn = (seeds >> np.uint64(12)) * 2.0**-52 * weights[:, -1]
    actions: Array = (weights > drawn[:, None]).argmax(axis=1)
    return actions


def read_layer(tensors: Mapping[str, Array], name: str) -> Layer:
    weight, bias = tensors[f"{name}.weight"].T, tensors[f"{name}.bias"]
    return np.array(weight, np.float32, order="C"), np.array(bias, np.float32)


def rectify(values: Array) -> Array:
    np.maximum(values, np.float32(0), out=values)
    return values


def run_layers(
    layers: Sequence[Layer], values: Array, between: Callable[[Array], Array] = rectify
) -> Array:
    for depth, (weight, bias) in enumerate(layers):
        values = (between(values) if depth else values) @ weight
        values += bias
    return values


class Network(ScoringAgent):
    """A policy from a weights file.

    On `moves` it scores each row with ReLU layers, as `MovePolicy` does. On `planes` it scores all
    actions at once with tanh layers, as SB3's `MlpPolicy` does.
    """

    def __init__(
        self, tensors: Mapping[str, Array], metadata: Mapping[str, Any], sample: bool = False
    ) -> None:
        super().__init__(sample)
        self.tensors, self.metadata = tensors, metadata
        if metadata.get("encoding_version") != ENCODING_VERSION:
            raise SkipBoError(
                f"it was trained on version {shorten(metadata.get('encoding_version'))} of the "
                f"encoding, and this release has {ENCODING_VERSION}; upgrade skipbo, or train again"
            )
        self.observation, self.pad_seats = metadata["observation"], metadata["pad_seats"]
        self._layers = [read_layer(tensors, name) for name in metadata["layers"]]

    def check_rules(self, rules: Rules) -> None:
        super().check_rules(rules)
        if self.observation == "planes":
            self._check_seats(
                planes.space(MAX_PLAYERS if self.pad_seats else rules.players).shape[0]
            )

    def scores(self, observations: Array, masks: Array) -> Array:
        if self.observation == "moves":
            scores = np.full(masks.shape, -np.inf, np.float32)
            games, actions = masks.nonzero()
            rows = observations[games, actions]
            # Of equal rows score only the first, or rounding would decide between them.
            first = rows[:, move_fields.SAME_AS] - 1
            scored = (first == actions) | (masks[games, first] == 0)
            values = run_layers(self._layers, rows[scored] * self.tensors["scale"])
            scores[games[scored], actions[scored]] = values[:, 0]
            return scores
        self._check_seats(observations.shape[1])
        values = run_layers(self._layers, observations.astype(np.float32), np.tanh)
        return np.where(masks, values, -np.inf)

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
