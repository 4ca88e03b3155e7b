"""L-BFGS that starts each step from the Hessian's diagonal, which scipy's cannot be given."""

from collections.abc import Callable

import numpy as np

from services.fusion.outputs import Floats
from services.kernels import kernel

Objective = Callable[[Floats], tuple[float, Floats, Floats]]
"""From a point to a strictly convex loss, its gradient, and the diagonal of its Hessian."""

_MOST_STEPS = 60
_REMEMBERED = 8


def minimise(objective: Objective, point: Floats, tolerance: float) -> Floats:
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
    gradient: Floats, curvature: Floats, moves: Floats, turns: Floats, step: int
) -> Floats:
    """Nocedal's two loops, over the last moves and the gradient's turns, from a diagonal guess."""
    direction, factors = np.empty(len(gradient)), np.empty(len(moves))
    for at in range(len(direction)):
        direction[at] = -gradient[at]
    oldest = max(0, step - len(moves))
    for past in range(step - 1, oldest - 1, -1):
        move, turn = moves[past % len(moves)], turns[past % len(moves)]
        factors[past - oldest] = _dot(move, direction) / (_dot(move, turn) + 1e-300)
        for at in range(len(direction)):
            direction[at] -= factors[past - oldest] * turn[at]
    scale = 1.0
    if step:
        move, turn = moves[(step - 1) % len(moves)], turns[(step - 1) % len(moves)]
        size = 1e-300
        for at in range(len(turn)):
            size += turn[at] ** 2 / curvature[at]
        scale = _dot(move, turn) / size
    for at in range(len(direction)):
        direction[at] *= scale / curvature[at]
    for past in range(oldest, step):
        move, turn = moves[past % len(moves)], turns[past % len(moves)]
        factor = factors[past - oldest] - _dot(turn, direction) / (_dot(move, turn) + 1e-300)
        for at in range(len(direction)):
            direction[at] += factor * move[at]
    return direction


@kernel
def _dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for at in range(len(first)):
        total += first[at] * second[at]
    return total
