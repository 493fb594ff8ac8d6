"""The whole method, on plain arrays. Start with `fit` in method.py, and follow its calls.

The paper's part:

    metric, representatives   what counts as near, and the states that carry the weights w
    averager, space, model    Φ and Ψ
    adversary, bellman        the robust operator T
    newton, policy            w* = Tw*, and acting on it

Our additions, which a reader can skip:

    caution                   a larger ball for an action whose samples are far away
    edges                     guards for the thin edges of a noisy log
    ties                      following the log where the actions tie
    noise                     K, β and the caution, chosen from the data
    tables, table_choice      logs of discrete states, and telling them from others
    far_cells, riccati        readings such as -9999; a metric for regulators
"""
