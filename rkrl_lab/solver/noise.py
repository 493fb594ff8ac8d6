"""How noisy the targets z of a pilot fit are, and the settings that follow from that."""

from typing import NamedTuple

import numpy as np

from rkrl_lab._checks import MAX_NEIGHBORS
from rkrl_lab._types import Array
from rkrl_lab.data.samples import Samples
from rkrl_lab.solver.averager import automatic_bandwidth, gaussian_weights
from rkrl_lab.solver.policy import Policy
from rkrl_lab.solver.space import Space

FEWEST = 20  # neighbours: enough for deterministic physics, and for the adversary to choose among
MOST = 6  # × √(samples an action). A good policy may live where the logger seldom went.
ASKED = 1000  # samples at which an error is measured


class Surroundings(NamedTuple):
    """Some samples, and for each the nearest sites of its own action."""

    asked: Array  # [asked], sample numbers
    sites: Array  # [asked, K], from its own outwards
    distance: Array  # infinite where the action has no more sites

    def within(self, samples: Samples, k: int) -> "Surroundings":
        """The sites that Ψ reads, with k neighbours."""
        sites, sizes = self.sites[:, :k], np.diff(samples.starts)[self.sites[:, :k]]
        is_read = sizes.cumsum(axis=1) - sizes < k
        return Surroundings(self.asked, sites, np.where(is_read, self.distance[:, :k], np.inf))


def draw(weights: Array, count: int = ASKED) -> Array:
    """A fixed draw of numbers, each as often as its weight asks."""
    places = (np.arange(count) + np.random.RandomState(0).random(count)) / count
    return np.searchsorted(weights.cumsum(), places * weights.sum()).clip(max=len(weights) - 1)


def surroundings(space: Space, asked: Array, k: int) -> Surroundings:
    own = space.samples.sites[asked]
    sites, distance = own.repeat(k).reshape(-1, k), np.full((len(asked), k), np.inf)
    actions = space.samples.site_actions[own]
    for action in np.unique(actions):
        index, found = space.nearest(action, space.points(own[actions == action]), k)
        sites[actions == action, : index.shape[1]] = index
        distance[actions == action, : index.shape[1]] = found
    return Surroundings(asked, sites, distance)


def explained_share(pilot: Policy) -> float:
    """The share of z's variance among near samples that a plane through their states explains.

    It is near 1 in deterministic physics and near 0 in a trial. With no variance it counts as 1.
    """
    space, samples = pilot.space, pilot.space.samples
    z, width = pilot.targets(np.arange(len(samples))), space.metric.matrix.shape[1]
    k = max(FEWEST, 3 * width)
    asked = draw(samples.shares, 1 + (ASKED * FEWEST**2 - 1) // k**2)  # a wide plane costs more
    _, sites, distance = surroundings(space, asked, k).within(samples, k)
    means = samples.by_site(samples.shares * z)
    spreads = samples.by_site(samples.shares * (z - means[samples.sites]) ** 2)
    sizes = np.diff(samples.starts)[sites] * (distance < np.inf)

    points = space.points(sites.ravel()).reshape(*sites.shape, -1)
    table = np.dstack([points, means[sites]])
    table -= np.einsum("nk,nkd->nd", sizes / sizes.sum(axis=1, keepdims=True), table)[:, None]
    moments = (table * sizes[..., None]).mT @ table
    xx, xz, zz = moments[:, :-1, :-1], moments[:, :-1, -1], moments[:, -1, -1]
    inverse = np.linalg.pinv(xx, rcond=1e-10, hermitian=True)
    total, freedom = zz.sum() + (sizes * spreads[sites]).sum(), sizes.sum() - len(asked)
    fitted, slopes = np.einsum("ni,nij,nj->", xz, inverse, xz), np.einsum("nij,nji->", xx, inverse)
    if total <= freedom * pilot.resolution**2 or freedom - slopes < 1:
        return 1.0
    return float(np.clip(1 - (1 - fitted / total) * freedom / (freedom - slopes), 0, 1))


def leave_one_out(samples: Samples, z: Array, near: Surroundings, k: int) -> Array:
    """The squared error with which Ψ of k neighbours foretells each asked z from the other rows."""
    asked, sites, distance = near.within(samples, k + 1)
    own, found = samples.sites[asked], distance < np.inf
    sigma = automatic_bandwidth(distance.max(axis=1, where=found, initial=0), distance)
    # Copies of a site's only outcome may be one row saved twice, so they all go.
    copies = np.where(np.diff(samples.starts)[own] > 1, samples.counts[asked], 1)
    left_out = (sites == own[:, None]) * (samples.weights[asked] / copies)[:, None]
    weights = samples.site_weights[sites] - left_out
    sums = samples.by_site(samples.weights * z)[sites] - left_out * z[asked, None]
    kernel = gaussian_weights(distance, sigma) + 1e-200 * found  # far from all, the plain mean
    with np.errstate(invalid="ignore"):  # an action's only row has no others
        return ((kernel * sums).sum(axis=1) / (kernel * weights).sum(axis=1) - z[asked]) ** 2


def best_neighbours(pilot: Policy, most: int) -> int:
    """The largest K whose leave-one-out error is within two standard errors of the least."""
    samples = pilot.space.samples
    z = pilot.targets(np.arange(len(samples)))
    ladder = np.unique(np.minimum(FEWEST * 2 ** np.arange(7), most))
    near = surroundings(pilot.space, draw(samples.shares), ladder[-1] + 1)
    errors = np.nan_to_num([leave_one_out(samples, z, near, k) for k in ladder])
    excess = errors - errors[errors.mean(axis=1).argmin()]
    return int(ladder[excess.mean(axis=1) <= 2 * excess.std(axis=1) / ASKED**0.5].max())


def signal_to_noise(share: float) -> float:
    """From the explained share. Under a tenth it cannot be measured, and over 1 it is plenty."""
    return float(np.clip(share / (1 - share + 1e-9), 0.1, 1))


def most_neighbours(samples: Samples, share: float) -> int:
    """Neighbours average noise away and blur the signal, so a clear signal allows few."""
    by_size = MOST * np.sqrt(len(samples) / samples.n_actions)
    return int(np.clip(min(by_size, FEWEST / signal_to_noise(share) ** 2), FEWEST, MAX_NEIGHBORS))


def caution(share: float) -> float:
    """The larger ball guards against the bias of far samples, but it charges for noise too, at
    every step of an episode. So it must fade fast as noise takes over."""
    return float(f"{signal_to_noise(share) ** 4:.2g}")


def typical_count(samples: Samples) -> float:
    """The number of rows with the same state and action as the median row."""
    counts = np.sort(samples.site_counts)
    return float(counts[counts.cumsum().searchsorted(counts.sum() / 2)])
