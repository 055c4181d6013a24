"""Torch policies as agents. The `skipbo.loaders` entry points are here."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gymnasium
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy

from skipbo_agents.loading import Agent, AgentError, as_agent, code
from skipbo_agents.networks import ENCODING_VERSION
from skipbo_agents.weights import Tensors, WeightsError, read_weights
from skipbo_env import Observation, Rules, SkipBoError
from skipbo_env.files import naming
from skipbo_env.kernels.actions import ACTIONS
from skipbo_env.kernels.state import Array
from skipbo_env.observations import OBSERVATIONS, Encoder
from skipbo_env.rules import MAX_PLAYERS
from skipbo_train.ppo import plug_ins
from skipbo_train.ppo.settings import Settings


class PolicyAgent:
    """Plays a policy's most likely legal move."""

    def __init__(
        self, policy: MaskableActorCriticPolicy, observation: str | Observation, pad_seats: bool
    ) -> None:
        self.policy, self.observation, self.pad_seats = policy, observation, pad_seats
        self.name = type(policy).__name__

    def act_batch(self, observations: Any, masks: Array) -> Array:
        shape = self.policy.observation_space.shape
        if isinstance(self.observation, str) and observations.shape[1:] != shape:
            raise SkipBoError(
                "this model was trained for another number of players; "
                "play with that many, or train with pad_seats=True"
            )
        return self.policy.predict(observations, deterministic=True, action_masks=masks != 0)[0]


def from_model(model: Any) -> Agent:
    """A live MaskablePPO model. Its observation is recognised by its space."""
    policy = model.policy
    if not isinstance(policy, MaskableActorCriticPolicy):
        raise AgentError(f"{type(model).__name__} knows no action masks; train a MaskablePPO")
    for name in OBSERVATIONS:
        for seats in range(MAX_PLAYERS, 1, -1):
            if Encoder(name, Rules(seats), False).space == policy.observation_space:
                return as_agent(PolicyAgent(policy, name, pad_seats=seats == MAX_PLAYERS))
    raise AgentError(
        f"the model reads none of the observations {', '.join(OBSERVATIONS)}; for your own, write "
        "an agent whose act(view) calls model.predict(your_observation(view), action_masks=...)"
    )


def from_zip(path: Path) -> Agent:
    """A model that SB3 saved. Such a file is a pickle, which runs code as it is loaded."""
    try:
        model = MaskablePPO.load(path, device="cpu")
    except Exception as error:
        raise AgentError(
            f"{path} can't be loaded as a MaskablePPO model: {code.describe(error)}"
        ) from error
    with naming(path):
        return from_model(model)


def from_weights(path: Path) -> Agent:
    """A run's agent that only torch can play. It imports the plug-ins that its recipe names."""
    tensors, metadata = read_weights(path)
    with naming(path):
        if metadata.get("encoding_version") != ENCODING_VERSION:
            raise WeightsError("it was trained on another version of the encoding; upgrade skipbo")
        recipe = metadata.get("recipe")
        if not isinstance(recipe, Mapping):
            raise WeightsError("it holds no recipe; use the file as a run wrote it")
        return as_agent(from_tensors(Settings.check(recipe), tensors))


def from_tensors(settings: Settings, tensors: Tensors) -> PolicyAgent:
    observation = plug_ins.observation(settings.observation)
    space = Encoder(observation, settings.all_rules()[0], settings.pad_seats).space
    kind, arguments = plug_ins.policy(settings, space)
    with torch.random.fork_rng(devices=[]):  # leave the caller's generator as it was
        policy = kind(space, gymnasium.spaces.Discrete(ACTIONS), lambda _: 0.0, **arguments)
    put_tensors(policy, tensors)
    return PolicyAgent(policy, observation, settings.pad_seats)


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
