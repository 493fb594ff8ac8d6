"""What a real log needs beyond the paper. Read `rkrl_lab.solver` first, for the notation.

The paper's samples come from a simulator, which tries every action in every sampled state. A *log*
is a record of what some controller did. We call that controller the *logger*; the literature on
offline reinforcement learning calls it the behaviour policy. A logger takes each action mostly in
its own part of the state space, and the outcomes are often noisy.

The additions reach the solver as plain inputs: a metric, the weights of Ψ, an extra budget for the
adversary, and the actions on offer.

Choosing the settings that the user left open:

    defaults          K, β, the caution, and whether to balance Ψ
    noise             how noisy the log is
    cross_validation  how well a sample's neighbours predict it
    pilot             a first, rough fit, whose targets those choices need

Metrics:

    metrics           the metrics that have names
    column_weights    the automatic metric, which weighs each column by how much it matters
    riccati           a metric for keeping a system at a set point
    far_cells         readings such as -9999, which must not set a metric's scale

Making up for actions that were not tried everywhere:

    safeguards        how the next four are applied
    balance           tilting Ψ until its samples lie evenly round the state
    caution           a larger budget for the adversary where samples are far or few
    logger            which actions the logger took in which regions
    untried           withdrawing an action that was never taken in such a state
    policy            choosing an action

Logs of discrete states:

    tables            solving such a log exactly
    table_choice      telling such a log from one that needs smoothing
"""
