"""L-BFGS that starts each step from the Hessian's diagonal, which scipy's cannot be given."""

from collections.abc import Callable

import numpy as np

from services.numerics.arrays import Doubles
from services.numerics.kernels import kernel

Objective = Callable[[Doubles], tuple[float, Doubles, Doubles]]
"""From a point to a strictly convex loss, its gradient, and the diagonal of its Hessian."""

_MOST_STEPS = 60
_REMEMBERED = 8
_TINY = 1e-300


def minimise(objective: Objective, point: Doubles, tolerance: float) -> Doubles:
    """Descend until a step, other than the first few, gains less than `tolerance`."""
    loss, gradient, curvature = objective(point)
    moves, turns = np.zeros((2, _REMEMBERED, len(point)))
    for step in range(_MOST_STEPS):
        move = _descent(gradient, curvature, moves, turns, step)
        while (trial := objective(point + move))[0] > loss + 1e-9:
            move /= 2
        moves[step % _REMEMBERED], turns[step % _REMEMBERED] = move, trial[1] - gradient
        gain, point = loss - trial[0], point + move
        loss, gradient, curvature = trial
        if gain < tolerance and step > 2:
            break
    return point


@kernel
def _descent(
    gradient: Doubles, curvature: Doubles, moves: Doubles, turns: Doubles, step: int
) -> Doubles:
    """Nocedal's two loops, over the last moves and the gradient's turns, from a diagonal guess."""
    remembered = [past % len(moves) for past in range(max(0, step - len(moves)), step)]
    direction, factors = np.zeros(len(gradient)), np.empty(len(moves))
    _add(direction, -1.0, gradient)
    for slot in remembered[::-1]:
        factors[slot] = _dot(moves[slot], direction) / (_dot(moves[slot], turns[slot]) + _TINY)
        _add(direction, -factors[slot], turns[slot])
    scale = 1.0
    if remembered:
        move, turn = moves[remembered[-1]], turns[remembered[-1]]
        scale = _dot(move, turn) / (_dot(turn, turn / curvature) + _TINY)
    direction *= scale / curvature
    for slot in remembered:
        excess = _dot(turns[slot], direction) / (_dot(moves[slot], turns[slot]) + _TINY)
        _add(direction, factors[slot] - excess, moves[slot])
    return direction


@kernel
def _add(total: Doubles, factor: float, vector: Doubles) -> None:
    for at in range(len(total)):
        total[at] += factor * vector[at]


@kernel
def _dot(first: Doubles, second: Doubles) -> float:
    total = 0.0
    for at in range(len(first)):
        total += first[at] * second[at]
    return total
