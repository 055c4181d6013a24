"""MaskablePPO as a run's learner."""

from collections import Counter
from collections.abc import Mapping
from functools import partial
from statistics import fmean
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger

from skipbo_agents.errors import describe
from skipbo_agents.loading import load
from skipbo_agents.networks import ENCODING_VERSION, Network
from skipbo_agents.plane_network.network import PlaneNetwork
from skipbo_agents.seeds import derived_seed
from skipbo_agents.weights import Tensors
from skipbo_env import Game, SkipBoError, encode
from skipbo_env.files import naming
from skipbo_train.ppo import agents, plug_ins
from skipbo_train.ppo.buffer import LeanBuffer
from skipbo_train.ppo.defaults import ppo_arguments
from skipbo_train.ppo.league import League
from skipbo_train.ppo.process import Process
from skipbo_train.ppo.settings import Settings
from skipbo_train.ppo.tables import Tables
from skipbo_train.ppo.vec_env import make_vec_env
from skipbo_train.run.evaluation import check_agent
from skipbo_train.run.folder import within
from skipbo_train.run.learner import OWN_KIND, Checkpoint
from skipbo_train.run.own_code import OwnCode
from skipbo_train.run.settings import CURRENT, PAST

_DEALS, _NETWORK, _UPDATE = range(3)  # the streams that a run's seed is split into
_LOSSES = ("policy_gradient_loss", "value_loss", "entropy_loss")
_DIAGNOSTICS = ("approx_kl", "clip_fraction", "explained_variance", "learning_rate")


class Learner:
    def __init__(self, settings: Settings, scheduler: str | None = None) -> None:
        if scheduler is not None:
            raise SkipBoError(
                "a PPO run uses one machine; `skipbo sweep` spreads runs on a cluster"
            )
        self._process = Process(settings.device, settings.threads)
        self.working = self._process.borrowed
        self.settings, self._code = settings, OwnCode.of(settings)
        self._observation = plug_ins.observation(settings.observation, self._code)
        self._reward = plug_ins.reward(settings.reward, self._code)
        self._lessons, self._stage = settings.lessons(), 0
        with self.working():
            self._check_lessons()
        self.league = League(settings, self._observation, self._agent)
        self.vec = self._make_vec()
        with self.working():
            self._process.seed(derived_seed(settings.seed, _NETWORK))
            self.model = self._make_model()
        self.vec.seed(derived_seed(settings.seed, _DEALS))

    def _check_lessons(self) -> None:
        """The first stage fails at once, and a later one should not wait for its turn to."""
        for stage, (tables, opponents) in enumerate(self._lessons[1:], start=1):
            for rules in dict.fromkeys(tables):
                with naming(f"{rules.players} players, after stage {stage}"):
                    encode(Game(rules, seed=0).view(0), self._observation, self.settings.pad_seats)
            for name in opponents:
                if opponents[name] and name not in (CURRENT, PAST):
                    check_agent(name, tables)

    def _make_vec(self) -> Tables:
        settings, tables = self.settings, self._lessons[self._stage].tables
        sizes = Counter(tables[game % len(tables)] for game in range(settings.n_envs))
        make = partial(
            make_vec_env,
            observation=self._observation,
            dtype="int8" if isinstance(self._observation, str) else None,
            reward=self._reward,
            match=settings.match,
            pad_seats=settings.pad_seats,
            illegal="raise",
        )
        return Tables([make(sizes[one], self.league.offer(one), rules=one) for one in sizes])

    def _enter(self, stage: int) -> None:
        """New opponents wait for each game's next deal. New rules deal all the games anew."""
        before, lesson, self._stage = self._lessons[self._stage], self._lessons[stage], stage
        self.league.meet(lesson.opponents)
        if lesson.tables != before.tables:
            self.vec = self._make_vec()
            self.vec.seed(derived_seed(self.settings.seed, _DEALS, stage))
            self.model.set_env(self.vec)

    def _make_model(self) -> MaskablePPO:
        settings, space = self.settings, self.vec.observation_space
        kind, arguments = plug_ins.policy(settings, space, self._code)
        try:
            model = MaskablePPO(
                kind,
                self.vec,
                **ppo_arguments(settings),
                rollout_buffer_class=LeanBuffer if isinstance(space, Box) else None,
                policy_kwargs=arguments,
            )
        except (TypeError, MemoryError) as error:
            raise SkipBoError(f"can't make the model: {describe(error)}") from error
        model.set_logger(Logger(None, []))
        return model

    @property
    def steps(self) -> int:
        return self.model.num_timesteps

    def update(self) -> Mapping[str, float]:
        settings, model, results = self.settings, self.model, _Results(self.league)
        if self.steps == 0 and settings.start_from:
            with naming("start_from"):
                agents.put_tensors(model.policy, _tensors_named(settings.start_from))
        self._enter(settings.stage_at(self.steps))
        self.league.follow(agents.tensors_of(model.policy), self.steps)
        for table in self.vec.tables:
            table.opponents = self.league.offer(table.rules)
        share = 1 - (1 - settings.anneal_to) * min(self.steps / settings.steps, 1)
        model.lr_schedule = lambda _: settings.learning_rate * share
        model.ent_coef = settings.ent_coef * share
        # With a seed for each update, a checkpoint needs no generator of torch's or NumPy's.
        self._process.seed(derived_seed(settings.seed, _UPDATE, self.steps))
        rollout = settings.n_envs * settings.n_steps
        model.learn(rollout, results, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        logged = model.logger.name_to_value
        if not np.isfinite(logged["train/loss"]):
            raise SkipBoError("training diverged; start again with a lower learning_rate")
        names = (f"train/{name}" for name in (*_LOSSES, *_DIAGNOSTICS))
        stage = {"stage": self._stage + 1} if settings.stages else {}
        return (
            stage | results.metrics() | {key: logged[key] for key in names} | self.league.metrics()
        )

    def weights(self) -> Checkpoint:
        return agents.tensors_of(self.model.policy), self._metadata()

    def _metadata(self) -> dict[str, Any]:
        settings = self.settings
        about = {
            "observation": settings.observation,
            "pad_seats": settings.pad_seats,
            "encoding_version": ENCODING_VERSION,
        }
        tops = {rules.top for lesson in settings.lessons() for rules in lesson.tables}
        if min(tops) < 12:  # which the planes don't tell
            about["low_tops"] = sorted(top for top in tops if top < 12)
        if settings.policy == "plane" and settings.policy_kwargs.keys() <= {"channels", "cycles"}:
            return {"kind": "plane_network", **about}
        pair = (settings.policy, settings.observation)
        if settings.policy_kwargs or pair not in (("move", "moves"), ("mlp", "planes")):
            return {"kind": OWN_KIND, "code": self._code.digests, **about}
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
        if metadata["kind"] == "plane_network":
            return PlaneNetwork(tensors, metadata)
        return agents.make_agent(self.settings, tensors, code=self._code)

    def state(self) -> Checkpoint:
        moments = {
            f"{number}/{name}": torch.as_tensor(value).cpu().numpy()
            for number, values in self.model.policy.optimizer.state_dict()["state"].items()
            for name, value in values.items()
        }
        parts: dict[str, Checkpoint] = {
            "policy": (agents.tensors_of(self.model.policy), {"steps": self.steps}),
            "stage": ({}, {"number": self._stage}),
            "optimizer": (moments, {}),
            "league": self.league.state(),
            "episodes": (self.vec.episodes(), {}),
        }
        for number, batch in enumerate(table.batch for table in self.vec.tables):
            met = list(map(self.league.place_of, batch.opponents))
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
        self._enter(parts["stage"][1]["number"] if "stage" in parts else 0)
        self.league.restore(parts["league"])
        self.league.follow(parts["policy"][0], steps=0)
        for number, batch in enumerate(table.batch for table in self.vec.tables):
            snapshot, rest = parts[f"table_{number}"]
            met = [self.league.members[place] for place in rest["opponents"]]
            batch.restore(snapshot, [self.league.seated(member, batch.rules) for member in met])
        self.vec.restore_episodes(parts["episodes"][0])
        model.num_timesteps = parts["policy"][1]["steps"]
        model._last_obs = self.vec.observe()  # or SB3 would reset the games
        model._last_episode_starts = parts["episodes"][0]["lengths"] == 0

    def close(self) -> None:
        """Nothing is held between updates."""


def _tensors_named(name: str) -> Tensors:
    agent = load(name)
    if isinstance(agent, Network | PlaneNetwork):
        return dict(agent.tensors)
    if isinstance(inner := getattr(agent, "batched", agent), agents.PolicyAgent):
        return agents.tensors_of(inner.policy)
    raise SkipBoError(f"{name} is no policy network; give a PPO run's folder, a .zip, or ppo")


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
