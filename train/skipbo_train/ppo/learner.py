"""MaskablePPO as a run's learner."""

import warnings
from collections import Counter
from collections.abc import Mapping
from statistics import fmean
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import set_random_seed
from threadpoolctl import threadpool_limits

from skipbo_agents.envs import VersusBatch
from skipbo_agents.loading import code, load
from skipbo_agents.networks import ENCODING_VERSION, Network
from skipbo_agents.weights import Tensors
from skipbo_env import SkipBoError
from skipbo_env.errors import shorten
from skipbo_env.files import naming
from skipbo_train.ppo import agents, plug_ins
from skipbo_train.ppo.buffer import LeanBuffer
from skipbo_train.ppo.defaults import ppo_arguments
from skipbo_train.ppo.league import League
from skipbo_train.ppo.settings import Settings
from skipbo_train.ppo.vec_env import SkipBoVecEnv, derived_seed
from skipbo_train.run.folder import within
from skipbo_train.run.learner import Checkpoint

_DEALS, _NETWORK, _UPDATE = range(3)  # the streams that a run's seed is split into
_LOSSES = ("policy_gradient_loss", "value_loss", "entropy_loss")
_DIAGNOSTICS = ("approx_kl", "clip_fraction", "explained_variance", "learning_rate")


class Learner:
    def __init__(self, settings: Settings, scheduler: str | None = None) -> None:
        if scheduler is not None:
            raise SkipBoError(
                "a PPO run uses one machine; `skipbo sweep` spreads runs on a cluster"
            )
        _check_device(settings.device)
        self.settings = settings
        observation, reward = plug_ins.observation(settings.observation), settings.reward
        own_reward, tables = plug_ins.reward(reward), settings.all_rules()
        self.league = League(settings, observation, self._agent)
        sizes = Counter(tables[game % len(tables)] for game in range(settings.n_envs))
        batches = [
            VersusBatch(
                size,
                self.league.shares(),
                rules=rules,
                observation=observation,
                reward="win" if own_reward else reward,
                pad_seats=settings.pad_seats,
                illegal="raise",
            )
            for rules, size in sizes.items()
        ]
        self.vec = SkipBoVecEnv(batches, own_reward)
        self._threads_before = torch.get_num_threads()
        torch.set_num_threads(settings.threads)
        self.model = self._make_model()
        self.vec.seed(derived_seed(settings.seed, _DEALS))
        # The opponents' products are too small to share out, and would fight torch for the cores.
        self._blas = threadpool_limits(1, user_api="blas")

    def _make_model(self) -> MaskablePPO:
        settings, space = self.settings, self.vec.observation_space
        kind, arguments = plug_ins.policy(settings, space)
        try:
            model = MaskablePPO(
                kind,
                self.vec,
                **ppo_arguments(settings),
                rollout_buffer_class=LeanBuffer if isinstance(space, Box) else None,
                policy_kwargs=arguments,
                seed=derived_seed(settings.seed, _NETWORK),
            )
        except (TypeError, MemoryError) as error:
            raise SkipBoError(f"can't make the model: {code.describe(error)}") from error
        model.set_logger(Logger(None, []))
        return model

    @property
    def steps(self) -> int:
        return self.model.num_timesteps

    def update(self) -> Mapping[str, float]:
        settings, model, results = self.settings, self.model, _Results(self.league)
        if self.steps == 0 and settings.start_from:
            with naming("start_from"):
                agents.put_tensors(model.policy, _read_start(settings.start_from))
        self.league.follow(agents.tensors_of(model.policy), self.steps)
        for batch in self.vec.batches:
            batch.set_opponents(self.league.shares())
        share = 1 - (1 - settings.anneal_to) * min(self.steps / settings.steps, 1)
        model.lr_schedule = lambda _: settings.learning_rate * share
        model.ent_coef = settings.ent_coef * share
        # With a seed for each update, a checkpoint needs no generator of torch's or NumPy's.
        set_random_seed(derived_seed(settings.seed, _UPDATE, self.steps))
        rollout = settings.n_envs * settings.n_steps
        model.learn(rollout, results, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        logged = model.logger.name_to_value
        if not np.isfinite(logged["train/loss"]):
            raise SkipBoError("training diverged; start again with a lower learning_rate")
        names = (f"train/{name}" for name in (*_LOSSES, *_DIAGNOSTICS))
        return {**results.metrics(), **{key: logged[key] for key in names}, **self.league.metrics()}

    def weights(self) -> Checkpoint:
        return agents.tensors_of(self.model.policy), self._metadata()

    def _metadata(self) -> dict[str, Any]:
        settings = self.settings
        about = {
            "observation": settings.observation,
            "pad_seats": settings.pad_seats,
            "encoding_version": ENCODING_VERSION,
        }
        pair = (settings.policy, settings.observation)
        if settings.policy_kwargs or pair not in (("move", "moves"), ("mlp", "planes")):
            return {"kind": "torch_policy", **about}
        actor = ("actor.", "mlp_extractor.policy_net.", "action_net")
        layers = [
            name
            for name, module in self.model.policy.named_modules()
            if name.startswith(actor) and isinstance(module, torch.nn.Linear)
        ]
        return {"kind": "network", "layers": layers, **about}

    def _agent(self, tensors: Tensors) -> Any:
        metadata = self._metadata()
        if metadata["kind"] == "network":
            return Network(tensors, metadata)
        return agents.from_tensors(self.settings, tensors)

    def state(self) -> Checkpoint:
        moments = {
            f"{number}/{name}": torch.as_tensor(value).cpu().numpy()
            for number, values in self.model.policy.optimizer.state_dict()["state"].items()
            for name, value in values.items()
        }
        parts: dict[str, Checkpoint] = {
            "policy": (agents.tensors_of(self.model.policy), {"steps": self.steps}),
            "optimizer": (moments, {}),
            "league": self.league.state(),
            "episodes": ({"returns": self.vec.returns, "lengths": self.vec.lengths}, {}),
        }
        for number, batch in enumerate(self.vec.batches):
            met = [self.league.members.index(member) for member in batch.opponents]
            parts[f"table_{number}"] = batch.snapshot(), {"opponents": met}
        arrays = {
            f"{part}/{name}": parts[part][0][name] for part in parts for name in parts[part][0]
        }
        return arrays, {part: rest for part, (_, rest) in parts.items()}

    def restore(self, state: Checkpoint) -> None:
        parts = {part: (within(state[0], f"{part}/"), rest) for part, rest in state[1].items()}
        model, optimizer = self.model, self.model.policy.optimizer
        agents.put_tensors(model.policy, parts["policy"][0])
        moments: dict[int, dict[str, torch.Tensor]] = {}
        for key, array in parts["optimizer"][0].items():
            parameter, name = key.split("/")
            moments.setdefault(int(parameter), {})[name] = torch.tensor(array)
        optimizer.load_state_dict({**optimizer.state_dict(), "state": moments})
        self.league.restore(parts["league"])
        self.league.follow(parts["policy"][0], steps=0)
        for number, batch in enumerate(self.vec.batches):
            snapshot, rest = parts[f"table_{number}"]
            batch.restore(snapshot, [self.league.members[place] for place in rest["opponents"]])
        episodes = parts["episodes"][0]
        self.vec.returns[:], self.vec.lengths[:] = episodes["returns"], episodes["lengths"]
        model.num_timesteps = parts["policy"][1]["steps"]
        model._last_obs = self.vec.observe()  # or SB3 would reset the games
        model._last_episode_starts = self.vec.lengths == 0

    def close(self) -> None:
        self._blas.restore_original_limits()
        torch.set_num_threads(self._threads_before)


class _Results(BaseCallback):
    """Collects the games that end in one rollout, and tells the league of them."""

    def __init__(self, league: League) -> None:
        super().__init__()
        self._league, self._ended = league, list[dict[str, Any]]()

    def _on_step(self) -> bool:
        for row in self.locals["dones"].nonzero()[0]:
            info = self.locals["infos"][row]
            self._league.record(info["opponents"], info["is_success"])
            self._ended.append(info)
        return True

    def _on_training_end(self) -> None:
        # They hold this callback, and in that cycle the observations would pile up for long.
        self.locals = {}

    def metrics(self) -> dict[str, float]:
        if not self._ended:
            return {}
        return {
            "rollout/games": len(self._ended),
            "rollout/success_rate": fmean(info["is_success"] for info in self._ended),
            "rollout/ep_rew_mean": fmean(info["episode"]["r"] for info in self._ended),
            "rollout/ep_len_mean": fmean(info["episode"]["l"] for info in self._ended),
        }


def _read_start(name: str) -> Tensors:
    agent = load(name)
    if isinstance(agent, Network):
        return dict(agent.tensors)
    if isinstance(inner := getattr(agent, "batched", None), agents.PolicyAgent):
        return agents.tensors_of(inner.policy)
    raise SkipBoError(f"{shorten(name)} is no policy network; give a PPO run's folder, or ppo")


def _check_device(name: str) -> None:
    """SB3 would fall back to the CPU without a word."""
    try:
        with warnings.catch_warnings(action="ignore"):
            torch.zeros(1, device="cpu" if name == "auto" else name).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).partition("\n")[0][:150]
        raise SkipBoError(
            f"torch can't use the device {shorten(name)} ({cause}); use cpu"
        ) from None
