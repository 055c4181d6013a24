"""Our environments' names in PettingZoo's and Gymnasium's registries."""

import gymnasium
import pettingzoo


def register() -> None:
    pettingzoo.register("aec", "skipbo/skipbo-v0", "skipbo_env.envs.aec:env")
    # With no wrapper around it, `action_masks` is a method of what `gymnasium.make` returns.
    gymnasium.register(
        "SkipBo-v0",
        entry_point="skipbo_agents.envs.single:SkipBoEnv",
        vector_entry_point="skipbo_agents.envs.vector:SkipBoVectorEnv",
        order_enforce=False,
        disable_env_checker=True,
    )
    gymnasium.register("SkipBoText-v0", entry_point="skipbo_agents.envs.text:SkipBoTextEnv")
