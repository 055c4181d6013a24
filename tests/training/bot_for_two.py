"""A bot that fails at a larger table."""


def act(view):
    _, _ = view.stock_sizes
    return view.legal_actions[0]
