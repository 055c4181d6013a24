"""How long a user's opponent may think during a run, and what is said when it fails."""

MOVE_TIME = 60  # seconds. It is more than the arena's, since it ends a run and not one game


def stopped_by(name: str, cause: str, detail: str) -> str:
    return (
        f"the opponent {name} stopped the training ({cause}: {detail}); "
        "`skipbo eval` with --debug shows where an agent fails"
    )
