"""Information-set Monte Carlo tree search.

Each iteration deals the hidden cards anew with `sample_game`, walks down one tree that all these
deals share, and lets `greedy` play the rest in compiled code. It shows the method and is not tuned.

skipbo eval train/examples/ismcts_bot.py:Ismcts greedy --games 20 --stock-size 10
"""

import math
import random
from dataclasses import dataclass, field

from skipbo_agents.bots.greedy import Greedy
from skipbo_env import Game, View


@dataclass
class Node:
    seat: int  # whose action leads here
    visits: int = 0
    chances: int = 0  # visits to the parent at which that action was legal
    reward: float = 0.0
    children: dict[int, "Node"] = field(default_factory=dict)


class Ismcts:
    def __init__(self, iterations: int = 100, exploration: float = 0.1, trust: float = 5.0) -> None:
        """`trust` is a bonus for `greedy`'s action, which fades as the action is tried."""
        self.iterations, self.exploration, self.trust = iterations, exploration, trust
        self.greedy = Greedy()
        self.reset(0)

    def reset(self, seed: int) -> None:
        self.random = random.Random(seed)

    def act(self, view: View) -> int:
        root = Node(view.seat)
        for _ in range(self.iterations):
            self.search(root, view.sample_game(self.random.getrandbits(63)))
        return max(root.children, key=lambda action: root.children[action].visits)

    def search(self, node: Node, game: Game) -> None:
        path: list[Node] = []
        while not game.is_over and (not path or node.visits):
            action = self.select(node, game)
            game.step(action)
            node = node.children[action]
            path.append(node)
        end = self.greedy.rollout(game).view(0)
        for node in path:
            node.visits += 1
            node.reward += reward(end, node.seat)

    def select(self, node: Node, game: Game) -> int:
        """The action with the best upper confidence bound, of those legal in this deal."""
        seat, legal = game.current_player, game.legal_actions()
        advised = self.greedy.act(game.view(seat))
        for action in legal:
            node.children.setdefault(action, Node(seat)).chances += 1

        def bound(action: int) -> float:
            child = node.children[action]
            tries = child.visits + 1
            mean = (child.reward + 0.5 + self.trust * (action == advised)) / tries
            return mean + self.exploration * math.sqrt(math.log(child.chances + 1) / tries)

        return max(legal, key=bound)


def reward(end: View, seat: int) -> float:
    """From 0 to 1, by the lead in stock cards, which is less noisy than the win alone."""
    sides = end.rules.sides
    left = [sum(end.stock_sizes[side::sides]) for side in range(sides)]
    own = left.pop(seat % sides)
    return 0.5 + (min(left) - own) / (2 * end.rules.stock_size * (end.rules.players // sides))
