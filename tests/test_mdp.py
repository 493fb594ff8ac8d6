import numpy as np
import pytest
from scipy.sparse import coo_array, csr_matrix

from rkrl_lab.theory.mdp import MDP

P = np.random.default_rng(0).dirichlet(np.ones(30), size=(2, 30))
R = np.ones((2, 30))


@pytest.mark.parametrize(
    "given", [P.astype(np.float32), [csr_matrix(p) for p in P.astype(np.float32)], coo_array(P)]
)
def test_other_toolboxes_tables_are_solved(given):
    """Rows that summed to 1 only in single precision would be far off at this discount."""
    assert MDP(given, R, 0.99999).optimal_values() == pytest.approx(1e5, rel=1e-9)


def test_single_precision_excuses_only_rounding():
    with pytest.raises(ValueError, match="row-stochastic"):
        MDP(P.astype(np.float32) * 0.9999, R, 0.9)


def test_a_huge_sparse_table_is_refused_before_it_is_made_dense():
    with pytest.raises(ValueError, match="held dense"):
        MDP([csr_matrix((10**5, 10**5))], R, 0.9)


def test_a_forbidden_action_gets_a_way_forward_that_changes_no_value():
    moves, r = np.array([[[0, 1], [0, 1]], [[1, 0], [0, 0]]]), np.array([[0, 1], [3, -np.inf]])
    with pytest.raises(ValueError, match=r"P\[1, 1\] = P\[b, 1\] and r\[1, 1\] = r\[b, 1\]"):
        MDP(moves, r, 0.5)
    moves[1, 1], r[1, 1] = moves[0, 1], r[0, 1]
    assert MDP(moves, r, 0.5).optimal_values().tolist() == [6, 2]
