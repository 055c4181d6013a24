"""Who meets whom in a tournament, and in which of its folders."""

from collections.abc import Collection, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

from skipbo_agents.arena.storage.identity import KnownAgent
from skipbo_agents.arena.storage.settings import Settings, cannot_resume

Meeting = tuple[int, int]


def meetings_of(agents: int, gauntlet: bool, both_ways: bool) -> list[Meeting]:
    pairs = list(combinations(range(agents), 2))[: agents - 1 if gauntlet else None]
    return [way for pair in pairs for way in (pair, pair[::-1])[: 1 + both_ways]]


class Roster:
    """Who has entered a tournament, and which folder each meeting has. Both lists only grow."""

    def __init__(self, path: Path, saved: Settings | None, both_ways: bool) -> None:
        self._path, self._both_ways = path, both_ways
        self.agents: list[Any] = []
        self.meetings: list[Meeting] = []
        self.withdrawn: set[str] = set()  # have played, and are excused now
        try:
            if saved is not None:
                self.agents = [dict(agent) for agent in saved["agents"]]
                usual = meetings_of(len(self.agents), saved["gauntlet"], both_ways)
                self.meetings = [(int(a), int(b)) for a, b in saved.get("meetings", usual)]
        except (KeyError, TypeError, ValueError):
            raise cannot_resume(path, "its settings.json was edited") from None

    def admit(
        self, agents: Sequence[KnownAgent], excused: Collection[str], replay: bool
    ) -> list[int]:
        """Each agent's place on the roster. Only those who are `excused` may stay away."""
        free, places = dict(enumerate(self.agents)), dict[KnownAgent, int]()
        claims = [
            (rank, order, place)
            for order, agent in enumerate(agents)
            for place, old in free.items()
            # A copy doesn't take a broken entrant's place. `greedy` keeps its own from a namesake.
            if old.get("name") not in excused or agent.is_shipped
            if (rank := _claim(agent, old, replay)) is not None
        ]
        for _, order, place in sorted(claims):
            if place in free and agents[order] not in places:
                places[agents[order]] = place
                self.agents[place] = agents[order].to_dict(free.pop(place))
        new = {agent.name: agent for agent in agents if agent not in places}
        for old in free.values():
            if (name := old.get("name")) in new:
                raise cannot_resume(self._path, str(new[name].difference(old)))
            if name not in excused:
                raise cannot_resume(self._path, f"it was played by other agents, {name} among them")
            self.withdrawn.add(name)
        for agent in new.values():
            places[agent] = len(self.agents)
            self.agents.append(agent.to_dict())
        return [places[agent] for agent in agents]

    def folder_of(self, meeting: Meeting) -> tuple[int, bool]:
        """Its number, and whether it was played with the two agents the other way round."""
        swapped = not self._both_ways and meeting[::-1] in self.meetings
        if not swapped and meeting not in self.meetings:
            self.meetings.append(meeting)
        return self.meetings.index(meeting[::-1] if swapped else meeting) + 1, swapped


def _claim(agent: KnownAgent, old: Settings, replay: bool) -> int | None:
    """How sure it is that the agent had this place, the surest lowest. Names only break ties."""
    same, namesake = agent.is_the_same(old), old.get("name") == agent.name
    if same is not None:
        return int(not namesake) if same else None
    return 2 if namesake else 3 if replay else None  # its games will tell
