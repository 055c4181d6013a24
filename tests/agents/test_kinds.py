"""Whatever a user wrote is called, and no two games share its memory."""

import gymnasium
import numpy as np
import pytest

from skipbo_agents import evaluate, load
from skipbo_agents.bots.greedy import Greedy
from skipbo_env import Rules

SHORT = Rules(stock_size=5)


def last_move(view):
    return view.moves[-1]


def last_actions(observations, masks):
    return masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)


class Wrapper:
    def __init__(self, name):
        self.inner = load(name)

    def __getattr__(self, name):
        return getattr(self.inner, name)


class WithAct(Wrapper):
    act = staticmethod(last_move)


class WithActBatch(Wrapper):
    act_batch = staticmethod(last_actions)


def patched(name, **methods):
    agent = load(name)
    vars(agent).update(methods)
    return agent


class WithReset(Greedy):
    def reset(self, seed=None):
        if seed:
            raise RuntimeError("called")


def against(opponent, games=4):
    """What the learner sees in a batch of environments."""
    vector = gymnasium.make_vec("SkipBo-v0", games, rules=SHORT, opponents=opponent)
    info, seen = vector.reset(seed=0)[1], []
    for _ in range(40):
        observations, *_, info = vector.step(info["action_mask"].argmax(axis=1))
        seen.append(observations.copy())
    return np.array(seen)


@pytest.mark.parametrize(
    "make",
    [
        lambda: WithAct("ppo"),
        lambda: WithAct("greedy"),
        lambda: WithActBatch("ppo"),
        lambda: patched("ppo", act=last_move),
        lambda: patched("greedy", act=last_move),
        lambda: patched("ppo", act_batch=last_actions),
    ],
)
def test_a_wrapper_or_a_replaced_method_makes_the_moves(make):
    def games(agent, rival):
        return [row["actions"] for row in evaluate([agent, rival], 4, rules=SHORT).rows()]

    for rival in ("greedy", lambda view: view.moves[0]):
        assert games(make(), rival) == games(last_move, rival)
    assert np.array_equal(against(make()), against(last_move))


def test_the_reset_of_a_compiled_bots_subclass_is_called():
    assert evaluate([WithReset(), "greedy"], 2).agents[0].forfeit_causes == {"error": 2}


class Planning:
    """It works out a whole turn of first moves at once, and has no `reset`."""

    def __init__(self, network=None):
        self.plan, self.network = [], network

    def act(self, view):
        NETWORKS.add(id(self.network))
        if not self.plan:
            while view.moves:
                self.plan.append(view.moves[0])
                view = view.after(view.moves[0])
        return self.plan.pop(0)


NETWORKS = set()


@pytest.mark.parametrize("library", ["numpy", "torch"])
def test_a_kept_plan_stays_in_its_game_and_a_large_network_is_not_copied(library):
    torch = pytest.importorskip(library)
    network = np.zeros(10**6) if library == "numpy" else torch.nn.Linear(8, 8)
    NETWORKS.clear()
    assert np.array_equal(against(Planning(network), 16), against(lambda view: view.moves[0], 16))
    assert {id(network)} == NETWORKS
