"""Right answers in styles unlike the notebooks' solutions, named exercise__style."""

import math
import statistics

import numpy as np
from scipy.optimize import linprog
from scipy.spatial.distance import cdist
from scipy.special import softmax
from scipy.stats import sem

import rkrl_lab as rk


def worst_case__ties_share_the_mass(p, z, beta):
    q, lowest = np.array(p), z == z.min()
    left = moved = min(beta / 2, p[~lowest].sum())
    for k in sorted(np.flatnonzero(~lowest), key=lambda k: -z[k]):
        taken = min(left, q[k])
        q[k], left = q[k] - taken, left - taken
    return list(q + lowest * moved / lowest.sum())


def worst_case__cumulative(p, z, beta):
    order = np.argsort(z)
    q = np.empty(len(p))
    q[order] = np.diff(np.minimum(np.cumsum(p[order]) + beta / 2, 1), prepend=0)
    return q


def worst_case__linear_programme(p, z, beta):
    eye, ones = np.eye(len(p)), np.ones(len(p))
    rows = np.vstack([np.c_[eye, -eye], np.c_[-eye, -eye], np.r_[0 * ones, ones]])
    cost, total = np.r_[z, 0 * z], [np.r_[ones, 0 * ones]]
    return linprog(cost, rows, np.r_[p, -p, beta], total, [1]).x[: len(p)]


def robust_backup__loops(v, p, reward, next_state, gamma, beta):
    result = []
    for s in range(len(v)):
        best = -math.inf
        for a in range(p.shape[1]):
            z = reward[s, a] + gamma * v[next_state[s, a]]
            best = max(best, rk.worst_case_l1(p[s, a], z, beta) @ z)
        result.append(best)
    return result


def robust_backup__einsum(v, p, reward, next_state, gamma, beta):
    z = np.take(v, next_state) * gamma + reward
    return np.max(np.einsum("sak,sak->as", rk.worst_case_l1(p, z, beta), z), axis=0)


def averager__argpartition(points, query, k, sigma):
    distance = np.linalg.norm(points - query, axis=1)
    nearest, weights = np.argpartition(distance, k)[:k], np.zeros(len(points))
    weights[nearest] = softmax(-0.5 * (distance[nearest] / sigma) ** 2)
    return weights


def averager__all_that_tie(points, query, k, sigma):
    squares = cdist([query], points, "sqeuclidean")[0]
    weights = np.exp((min(squares) - squares) / 2 / sigma**2) * (squares <= sorted(squares)[k - 1])
    return weights / sum(weights)


def averager__last_of_ties(points, query, k, sigma):
    squares = [sum((point - query) ** 2) for point in points]
    farthest_first = sorted(range(len(points)), key=squares.__getitem__, reverse=True)
    weights = [0.0] * len(points)
    for i in farthest_first[-k:]:
        weights[i] = math.exp((min(squares) - squares[i]) / (2 * sigma * sigma))
    return [weight / sum(weights) for weight in weights]


def leave_one_out__row_by_row(x, z, ks):
    errors = np.zeros(len(ks))
    for i in range(len(x)):
        others = sorted((abs(x[j] - x[i]), z[j]) for j in range(len(x)) if j != i)
        errors += [(statistics.mean(target for _, target in others[:k]) - z[i]) ** 2 for k in ks]
    return errors / len(x)


def epsilon__mid_ranges(v, groups):
    w = [(v[groups == j].max() + v[groups == j].min()) / 2 for j in range(groups.max() + 1)]
    return np.abs(v - np.array(w)[groups]).max()


def epsilon__pairs(v, groups):
    return 0.5 * ((v[:, None] - v) * (groups[:, None] == groups)).max()


def l0__pairs(w0, phi):
    return np.abs(w0[:, None] - w0)[phi.T @ phi > 0].max()


def l0__loops(w0, phi):
    largest = 0
    for row in phi:
        for j in np.nonzero(row)[0]:
            for k in np.nonzero(row)[0]:
                largest = max(largest, abs(w0[j] - w0[k]))
    return largest


def operator__one_at_a_time(w, data, centres, value_kernel, model_kernel, gamma, beta):
    index, phi = rk.exercises.kernel(centres, data.next_states, *value_kernel)
    z = np.where(data.terminated, 0, gamma * np.einsum("ik,ik->i", phi, w[index])) + data.rewards
    result = np.full(len(w), -np.inf)
    for action in range(data.actions.max() + 1):
        rows = np.where(data.actions == action)[0]
        near, psi = rk.exercises.kernel(data.states[rows], centres, *model_kernel)
        for j in range(len(w)):
            targets = z[rows[near[j]]]
            result[j] = max(result[j], rk.worst_case_l1(psi[j], targets, beta) @ targets)
    return result


def fair_comparison__scipy(run, betas, tuning_seeds, fresh_seeds):
    best = betas[np.argmax([np.mean(run(beta, tuning_seeds)) for beta in betas])]
    gains = np.subtract(run(best, fresh_seeds), run(0.0, fresh_seeds))
    return [best, np.mean(gains), 2 * sem(gains)]


def fair_comparison__seed_by_seed(run, betas, tuning_seeds, fresh_seeds):
    totals = {beta: sum(run(beta, list(tuning_seeds))) for beta in betas}
    best = sorted(totals, key=totals.get)[-1]
    gains = [run(best, [seed])[0] - run(0, [seed])[0] for seed in fresh_seeds]
    return best, statistics.mean(gains), statistics.stdev(gains) * 2 / len(gains) ** 0.5


def useful_betas__mask(run, betas, seeds):
    gains = np.array([run(beta, seeds) for beta in betas]) - run(0, seeds)
    return np.array(betas)[gains.mean(axis=1) - 2 * sem(gains, axis=1) > 0]


def thinness__lists(distance):
    totals = [sum(row) for row in distance]
    return [(total - min(totals)) / min(totals) for total in totals]


def cautious_q__branches(psi, z, rho, caution):
    q = np.zeros(len(rho))
    for a in range(len(rho)):
        beta = min(2, caution * max(0, rho[a] - 0.1))
        q[a] = np.sum(rk.worst_case_l1(psi[a], z[a], beta) * z[a])
    return q


def worst_case_cvar__from_the_top(p, z, beta):
    q = p.copy()
    for row in np.ndindex(p.shape[:-1]):
        left = beta / 2
        for k in np.argsort(-z[row], kind="stable"):
            dropped = min(left, q[row][k])
            q[row][k] -= dropped
            left -= dropped
    return q / q.sum(axis=-1, keepdims=True)


def worst_case_cvar__ties_share_the_cut(p, z, beta):
    below = (p[..., None, :] * (z[..., None] > z[..., None, :])).sum(axis=-1)
    level = (p[..., None, :] * (z[..., None] == z[..., None, :])).sum(axis=-1)
    share = np.nan_to_num((1 - beta / 2 - below) / level).clip(0, 1)
    return p * share * 2 / (2 - beta)


def model_backup__loops(w, model, adversary, gamma, beta):
    future = [phi @ w[index] for phi, index in zip(model.phi, model.phi_index, strict=True)]
    z = model.rewards + np.where(model.continues, future, 0) * gamma
    return [
        max(adversary(p, z[i], beta) @ z[i] for p, i in zip(psi, rows, strict=True))
        for psi, rows in zip(model.psi, model.psi_index, strict=True)
    ]
