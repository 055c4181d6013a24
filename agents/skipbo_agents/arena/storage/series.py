"""The folder of a benchmark or a tournament, which holds a folder for each of its contests."""

from collections.abc import Collection, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

from skipbo_agents.arena.storage.settings import (
    KnownAgent,
    Settings,
    cannot_resume,
    check_agents,
    read_settings,
)

Meeting = tuple[int, int]


def open_series(
    path: Path, now: Settings, agents: Sequence[KnownAgent], resume: bool, files: Sequence[str]
) -> Settings | None:
    """The settings to write, or None if the folder has them."""
    if (saved := read_settings(path, now, resume, files)) is None:
        return {**now, "agents": [agent.to_dict() for agent in agents]}
    check_agents(path, saved, agents)
    return None


def meetings_of(agents: int, gauntlet: bool, both_ways: bool) -> list[Meeting]:
    pairs = list(combinations(range(agents), 2))[: agents - 1 if gauntlet else None]
    return [way for pair in pairs for way in (pair, pair[::-1])[: 1 + both_ways]]


class Roster:
    """Who has entered a tournament, and which folder each meeting has. Both lists only grow."""

    def __init__(self, path: Path, saved: Settings | None, both_ways: bool) -> None:
        self._path, self._both_ways = path, both_ways
        self.agents: list[Any] = []
        self.meetings: list[Meeting] = []
        try:
            if saved is not None:
                self.agents = [dict(agent) for agent in saved["agents"]]
                usual = meetings_of(len(self.agents), saved["gauntlet"], both_ways)
                self.meetings = [(int(a), int(b)) for a, b in saved.get("meetings", usual)]
        except (KeyError, TypeError, ValueError):
            raise cannot_resume(path, "its settings.json was edited") from None

    def admit(self, agents: Sequence[KnownAgent], excused: Collection[str]) -> list[int]:
        """Each agent's place on the roster. Only those who are `excused` may stay away."""
        by_name = {old.get("name"): place for place, old in enumerate(self.agents)}
        present = {*excused, *(agent.name for agent in agents)}
        absent = [place for name, place in by_name.items() if name not in present]
        places = []
        for agent in agents:
            place = by_name.get(agent.name)
            if place is None:
                place = self._renamed(agent, absent)
            elif agent.is_the_same(self.agents[place]) is False:
                raise cannot_resume(self._path, agent.difference(self.agents[place]))
            places.append(place)
        if absent:
            name = self.agents[absent[0]].get("name")
            raise cannot_resume(self._path, f"it was played by other agents, {name} among them")
        return places

    def _renamed(self, agent: KnownAgent, absent: list[int]) -> int:
        """The place of an absent agent that it is, or else a new one."""
        verdicts = {place: agent.is_the_same(self.agents[place]) for place in absent}
        # Given live, the first release named a network after its class.
        maybe = [p for p in absent if verdicts[p] is None and self._has_a_class_name(p, agent)]
        for place in [place for place in absent if verdicts[place]] + maybe:
            absent.remove(place)
            return place
        self.agents.append(agent.to_dict())
        return len(self.agents) - 1

    def _has_a_class_name(self, place: int, agent: KnownAgent) -> bool:
        live = getattr(agent.entry.live, "batched", agent.entry.live)
        kind = type(getattr(live, "policy", live))
        return self.agents[place].get("name") in (kind.__name__, kind.__name__.lower())

    def folder_of(self, meeting: Meeting) -> tuple[int, bool]:
        """Its number, and whether it was played with the two agents the other way round."""
        swapped = not self._both_ways and meeting[::-1] in self.meetings
        if not swapped and meeting not in self.meetings:
            self.meetings.append(meeting)
        return self.meetings.index(meeting[::-1] if swapped else meeting) + 1, swapped
