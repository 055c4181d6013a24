"""Whether an agent is fit to enter: it plays a few games at several tables."""

from collections.abc import Sequence

from skipbo_agents.arena.book import Pairing
from skipbo_agents.arena.options import Options
from skipbo_agents.arena.play.contest import Contest
from skipbo_agents.arena.play.entry import enter
from skipbo_agents.arena.reports import text
from skipbo_agents.arena.reports.evaluation import Evaluation
from skipbo_agents.arena.run import Arena
from skipbo_env import Rules
from skipbo_env.rules.words import rules_in_words

Table = tuple[Rules, bool]  # and whether it plays matches

TABLES = (
    (Rules(), False),
    (Rules(players=3, deck="three_decks", stock_size=10), False),
    (Rules(players=4, partners=True, stock_size=10), False),
    (Rules(players=6, visible_discards="top", stock_size=5), False),
    (Rules(stock_size=5, target=8), True),
)


def check(agent: str, tables: Sequence[Table], options: Options) -> list[Evaluation]:
    """Against `greedy`, once from each seat."""
    entries = enter(agent), enter("greedy")
    contests = (Contest(rules, 2, 1, 0, "check", match, paired=False) for rules, match in tables)
    with Arena(entries, options) as arena:
        return arena.play([Pairing(contest, entries) for contest in contests])


def in_words(results: Sequence[Evaluation]) -> str:
    table, causes = [["Table", "Games", "Forfeits", "Time a move"]], dict[str, text.Section]()
    for result in results:
        own, rules = result.agents[0], rules_in_words(result.rules, result.match)
        speed = text.duration(own.seconds_per_move) if own.actions else "-"
        table.append([rules, str(result.games), str(own.forfeits), speed])
        for record, words in zip(result.forfeit_records, result.forfeits_in_words(), strict=True):
            lines = [f"With {rules}:", words, *record.notes["traceback"].splitlines()]
            causes.setdefault(record.notes["detail"], text.Section("", (), lines))
    verdict = "It is not fit to enter yet." if causes else "It is fit to enter."
    return text.plain([text.Section("", table), *causes.values(), text.Section("", (), [verdict])])
