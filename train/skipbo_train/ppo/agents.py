"""Torch policies as agents. The `skipbo.loaders` entry points are here."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box, Space
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.vec_env import VecEnvWrapper, VecNormalize

from skipbo_agents.loading import Agent, AgentError, as_agent
from skipbo_agents.networks import ENCODING_VERSION, sampled_actions
from skipbo_agents.seeds import Seed
from skipbo_agents.weights import Tensors, WeightsError, read_weights
from skipbo_env import Observation, Rules, SkipBoError
from skipbo_env.base.checks import flag, one_of
from skipbo_env.files import naming
from skipbo_env.kernels.state import Array
from skipbo_env.observations import OBSERVATIONS, Encoder
from skipbo_env.rules import MAX_PLAYERS
from skipbo_train.ppo import plug_ins, zips
from skipbo_train.ppo.plane_policy import PlanePolicy
from skipbo_train.ppo.policy import ScoringPolicy
from skipbo_train.ppo.settings import Settings
from skipbo_train.run.learner import ALGORITHMS, algorithm
from skipbo_train.run.own_code import OwnCode

_NOT_OURS = (
    f"the model reads none of the observations {', '.join(OBSERVATIONS)}; for your own, write an "
    "agent whose act(view) calls model.predict(your_observation(view), action_masks=...)"
)
_RESCALED = (
    "the model was trained on rescaled observations, and would play badly on raw ones. If "
    "VecNormalize did that, pass the model with its statistics: MaskablePPO.load('model.zip', "
    "VecNormalize.load('statistics.pkl', make_vec_env(...))). For another wrapper, write an agent "
    "whose act(view) applies it"
)


class PolicyAgent:
    """Plays a policy's most likely legal move, or with `sample` draws one as in training."""

    def __init__(
        self,
        policy: MaskableActorCriticPolicy,
        observation: str | Observation,
        pad_seats: bool,
        *,
        normalisers: Sequence[VecNormalize] = (),
        sample: bool = False,
    ) -> None:
        self.policy, self.observation, self.pad_seats = policy, observation, pad_seats
        self.name, self.normalisers = type(policy).__name__, normalisers
        self._sample, self._seed = flag("sample", sample), Seed()

    def reset(self, seed: int | None = None) -> None:
        self._seed.reset(seed)

    def act_batch(self, observations: Any, masks: Array, seeds: Array | None = None) -> Array:
        policy, legal = self.policy, masks != 0
        any_table = isinstance(policy, PlanePolicy)
        fixed = isinstance(self.observation, str) and not any_table
        if fixed and observations.shape[1:] != policy.observation_space.shape:
            raise SkipBoError(
                "this model was trained for another number of players; "
                "play with that many, or train with pad_seats=True"
            )
        for normaliser in self.normalisers:
            observations = normaliser.normalize_obs(observations)
        if not (self._sample or any_table):  # `predict` takes only the table that it learned at
            return policy.predict(observations, deterministic=True, action_masks=legal)[0]
        policy.set_training_mode(False)
        seen = torch.tensor(observations) if any_table else policy.obs_to_tensor(observations)[0]
        with torch.no_grad():
            if not self._sample:
                return np.asarray(policy(seen, True, legal)[0].cpu().numpy())
            odds: Any = policy.get_distribution(seen, legal)
        logits = odds.distribution.logits.cpu().numpy()
        return sampled_actions(logits, self._seed.draw(len(logits)) if seeds is None else seeds)


def from_model(model: Any) -> Agent:
    """A live MaskablePPO model, behind any `VecNormalize` that it has, or one of our policies."""
    policy = getattr(model, "policy", model)
    policy = getattr(policy, "_orig_mod", policy)  # what torch.compile has wrapped
    if not isinstance(policy, MaskableActorCriticPolicy):
        raise AgentError(f"{type(model).__name__} knows no action masks; train a MaskablePPO")
    if not hasattr(model, "policy") and not isinstance(policy, ScoringPolicy):
        raise AgentError(
            "a bare policy doesn't show whether its inputs were rescaled; pass its model"
        )
    if wrappers := _normalisers(getattr(model, "env", None)):
        found = _recognise(wrappers[0].venv.observation_space, None)
        if policy.observation_space.shape != wrappers[0].observation_space.shape:
            raise AgentError(_NOT_OURS)
    else:
        found = _recognise(policy.observation_space, getattr(model, "_last_obs", None))
    return as_agent(PolicyAgent(policy, *found, normalisers=wrappers))


def _normalisers(env: Any) -> list[VecNormalize]:
    """The wrappers of `env` that normalise its observations, innermost first."""
    found = []
    while isinstance(env, VecEnvWrapper):
        if isinstance(env, VecNormalize) and env.norm_obs:
            found.append(env)
        env = env.venv
    return found[::-1]


def from_zip(path: Path, *, sample: bool = False) -> Agent:
    """A model that SB3 saved. Such a file is a pickle, which runs code as it is loaded."""
    policy, last_seen = zips.read_policy(path)
    with naming(path):
        found = _recognise(policy.observation_space, last_seen)
        return as_agent(PolicyAgent(policy, *found, sample=sample))


def _recognise(space: Space[Any], last_seen: Any) -> tuple[str, bool]:
    """The observation that has this space, and whether it is padded.

    `last_seen` is from the model's training. It gives away a wrapper that kept the space.
    """
    alike = False
    for name, seats in product(OBSERVATIONS, range(MAX_PLAYERS, 1, -1)):
        ours = Encoder(name, Rules(seats), False).space
        if not (isinstance(space, Box) and isinstance(ours, Box) and space.shape == ours.shape):
            continue
        alike = alike or bool((space.low < 0).any())
        if np.array_equal(space.low, ours.low) and np.array_equal(space.high, ours.high):
            if last_seen is None or np.array_equal(last_seen, np.abs(np.round(last_seen))):
                return name, seats == MAX_PLAYERS
            alike = True
    raise AgentError(_RESCALED if alike else _NOT_OURS)


def from_weights(path: Path, **arguments: Any) -> Agent:
    """A run's agent that only its algorithm can play. It imports its recipe's plug-ins."""
    tensors, metadata = read_weights(path)
    with naming(path):
        if metadata.get("encoding_version", ENCODING_VERSION) != ENCODING_VERSION:
            raise WeightsError("it was trained on another version of the encoding; upgrade skipbo")
        recipe = metadata["recipe"]
        module = algorithm(one_of("algorithm", recipe.get("algorithm", "ppo"), ALGORITHMS))
        settings = module.Settings.check(recipe)
        if isinstance(settings, Settings):
            arguments["code"] = OwnCode(metadata.get("code", {}), path.parent)
        return as_agent(module.make_agent(settings, tensors, **arguments))


def make_agent(
    settings: Settings, tensors: Tensors, *, code: OwnCode, sample: bool = False
) -> PolicyAgent:
    observation = plug_ins.observation(settings.observation, code)
    space = Encoder(observation, settings.all_rules()[0], settings.pad_seats).space
    kind, arguments = plug_ins.policy(settings, space, code)
    policy = plug_ins.blank_policy(kind, space, arguments)
    put_tensors(policy, tensors)
    return PolicyAgent(policy, observation, settings.pad_seats, sample=sample)


def tensors_of(policy: torch.nn.Module) -> Tensors:
    return {name: value.cpu().numpy().copy() for name, value in policy.state_dict().items()}


def put_tensors(policy: torch.nn.Module, tensors: Tensors) -> None:
    have = {name: tuple(value.shape) for name, value in policy.state_dict().items()}
    given = {name: array.shape for name, array in tensors.items()}
    for name in have | given:
        if have.get(name) != given.get(name):
            raise WeightsError(
                f"the weights don't fit the policy: {name} is {given.get(name, 'missing')} in the "
                f"file and {have.get(name, 'missing')} here; use the policy, actor and critic that "
                "they were trained with"
            )
    policy.load_state_dict({name: torch.tensor(array) for name, array in tensors.items()})
