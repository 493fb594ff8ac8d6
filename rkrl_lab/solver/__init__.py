"""The method of Lim and Autef (ICML 2019), and nothing else. Start with `fit` in method.py.

The notation, here and in the paper:

    (s, a, r, s')  a sample: a state, the action taken there, the reward and the next state
    x_j            one of the m representative states
    w              the weights: one value for each representative state
    Φ(s)           the value kernel: a distribution over the representative states near s
    Ψ_a(s)         the model kernel: a distribution over the samples of action a near s
    z              the targets: z_i = r_i + γ Φ(s'_i)·w, what sample i is worth
    β              how far the adversary may move Ψ, in the L1 norm
    K, σ           a kernel's number of neighbours, and its bandwidth

The files, in the order in which to read them:

    method, settings    the steps of a fit, and what the user chooses
    metric, averager    what counts as near, and how distances become weights
    representatives     the states x_j
    model_kernel        Ψ
    value_kernel        Φ
    adversary           the worst distribution within distance β of Ψ
    bellman             the robust Bellman operator T
    solved_model        values and Q at any state, once w* = Tw* is known

These three are there for speed. Repeating w ← Tw would give the same w*, but slowly.

    layout              the order of Φ and Ψ in memory
    newton, linear      w* in a few Newton steps

What a real log needs beyond the paper is in `rkrl_lab.offline`.
"""
