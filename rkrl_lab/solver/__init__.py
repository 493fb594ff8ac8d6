"""The algorithm alone, on plain arrays.

Read it in the order in which `RobustKBRL.fit` uses it: metric, representatives, averager,
caution, adversary, bellman, newton.
"""
