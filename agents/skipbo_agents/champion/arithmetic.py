"""exp and log from sums and products alone, since those of two machines differ in the last bit."""

import math

from skipbo_env.kernels.jit import inline_kernel


@inline_kernel
def exp(power: float) -> float:
    """Good to a millionth for a power within 10 of zero, and flat beyond 40."""
    x = max(-40.0, min(power, 40.0)) * (1 / 128)
    value = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120)))))
    for _ in range(7):
        value *= value
    return value


@inline_kernel
def _log_one_plus(small: float) -> float:
    """For a number from 0 to 1."""
    t = small / (2 + small)
    s = t * t
    return 2 * t * (1 + s * (1 / 3 + s * (1 / 5 + s * (1 / 7 + s * (1 / 9 + s * (1 / 11))))))


@inline_kernel
def softplus(x: float) -> float:
    return max(x, 0.0) + _log_one_plus(exp(-abs(x)))


@inline_kernel
def logistic(odds: float) -> float:
    return 1 / (1 + exp(-odds))


@inline_kernel
def log(positive: float) -> float:
    fraction, power = math.frexp(positive)
    return _log_one_plus(2 * fraction - 1) + (power - 1) * 0.6931471805599453
