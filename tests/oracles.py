"""Slow, plain solutions that share no code with the package."""

import numpy as np
from scipy.optimize import linprog
from scipy.spatial.distance import cdist


def worst_value_by_lp(p, z, beta):
    """min q·z over distributions q, with slacks t ≥ |q - p| that sum to at most β."""
    k, eye = len(p), np.eye(len(p))
    rows = np.block([[eye, -eye], [-eye, -eye], [np.zeros(k), np.ones(k)]])
    mass = [np.r_[np.ones(k), np.zeros(k)]]
    return linprog(np.r_[z, np.zeros(k)], rows, np.r_[p, -p, beta], mass, [1]).fun


def worst_values(p, z, beta):
    """The same along the last axis, by sorting."""
    order = np.argsort(z, axis=-1)
    p, z = np.take_along_axis(p, order, -1), np.take_along_axis(z, order, -1)
    mass_up_to = np.minimum(np.cumsum(p, axis=-1) + beta / 2, 1)
    return (np.diff(mass_up_to, axis=-1, prepend=0) * z).sum(axis=-1)


def averager(points, queries, k, sigma):
    squares = cdist(queries, points, "sqeuclidean")
    index = np.argsort(squares, axis=1)[:, :k]
    squares = np.take_along_axis(squares, index, 1)
    weights = np.exp((squares[:, :1] - squares) / (2 * sigma**2))
    return index, weights / weights.sum(axis=1, keepdims=True)


def value_iteration(data, centres, beta, gamma, k_phi, sigma_phi, k_psi, sigma_psi):
    """w*, and functions for v and Q, in the Euclidean metric."""

    def value(states, w):
        index, phi = averager(centres, states, k_phi, sigma_phi)
        return (phi * w[index]).sum(axis=1)

    def models(states):
        for action in np.unique(data.actions):
            rows = np.flatnonzero(data.actions == action)
            index, psi = averager(data.states[rows], states, k_psi, sigma_psi)
            yield rows[index], psi

    index, phi = averager(centres, data.next_states, k_phi, sigma_phi)
    at_centres, w, change = list(models(centres)), np.zeros(len(centres)), np.inf
    while change > 1e-11:
        z = data.rewards + gamma * ~data.terminated * (phi * w[index]).sum(axis=1)
        new = np.max([worst_values(psi, z[rows], beta) for rows, psi in at_centres], axis=0)
        w, change = new, np.abs(new - w).max()

    def q_values(states):
        return np.column_stack([(psi * z[rows]).sum(axis=1) for rows, psi in models(states)])

    return w, lambda states: value(states, w), q_values
