"""A problem's best policy, by value iteration on its true model."""

import numpy as np
from scipy import sparse
from scipy.interpolate import NdBSpline
from scipy.stats import qmc

SWEEPS = 600
OUTCOMES = 2**19  # for each action, shared among the grid's states


def optimal_policy(problem):
    grid = problem.grid
    knots = tuple(np.r_[axis[0], axis, axis[-1]].astype(float) for axis in grid)
    states = np.stack(np.meshgrid(*grid, indexing="ij"), axis=-1).reshape(-1, len(grid))

    def interpolation(points):
        """The matrix that takes values on the grid to values at these points."""
        inside = np.clip(points[:, : len(grid)], states[0], states[-1])
        matrix = NdBSpline.design_matrix(inside, knots, 1)
        matrix.resize(len(points), len(states))
        return matrix

    luck = qmc.Sobol(problem.draws, seed=0).random_base2(round(np.log2(OUTCOMES / len(states))))
    average = sparse.kron(sparse.eye(len(states)), np.full((1, len(luck)), 1 / len(luck)), "csr")
    every_state, every_luck = states.repeat(len(luck), axis=0), np.tile(luck.T, len(states))
    model = []
    for action in range(problem.n_actions):
        after, rewards, ended = problem.advance(
            every_state, np.full(len(every_state), action), every_luck
        )
        moves = average @ sparse.diags(1.0 * ~ended) @ interpolation(after)
        model.append((average @ rewards, problem.discount * moves))
    q = np.zeros((problem.n_actions, len(states)))
    for _ in range(SWEEPS):
        values = q.max(axis=0)
        q = np.array([rewards + moves @ values for rewards, moves in model])
    return lambda points: (interpolation(points) @ q.T).argmax(axis=1)
