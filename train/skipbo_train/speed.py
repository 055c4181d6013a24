"""The two learners that `skipbo bench` compares."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

import gymnasium
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger

from skipbo_train.ppo.learner import Learner
from skipbo_train.ppo.settings import Settings
from skipbo_train.run.recipe import read_recipe


@contextmanager
def quick_and_default(name: str = "quick") -> Iterator[tuple[Callable[[], int], Callable[[], int]]]:
    """A PPO recipe, and MaskablePPO's defaults on one `SkipBo-v0`, on the same threads.

    Each call plays one rollout, learns from it, and returns the learner's steps in it.
    """
    recipe = read_recipe(name)
    assert isinstance(recipe, Settings)
    with closing(Learner(recipe)) as learner:
        with learner.working():
            gym = gymnasium.make("SkipBo-v0")
            model = MaskablePPO("MlpPolicy", gym, seed=0, device=recipe.device)
        model.set_logger(Logger(None, []))

        def quick() -> int:
            before = learner.steps
            with learner.working():
                learner.update()
            return learner.steps - before

        def default() -> int:
            before = model.num_timesteps
            with learner.working():
                model.learn(model.n_steps, reset_num_timesteps=False)
            return model.num_timesteps - before

        yield quick, default
