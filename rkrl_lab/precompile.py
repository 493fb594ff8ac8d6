"""Compile the solver ahead of time, so that the first panel opens quickly.

Numba compiles a function when it is first called, and caches the result on disk. So this script
opens a small lab on each task. `rkrl-lab` runs it, and so can you: python -m rkrl_lab.precompile
"""

import rkrl_lab as rk


def main() -> None:
    # This is the order in which the course needs the tasks.
    for task in (rk.PuddleWorld(), rk.Acrobot(), rk.DoublePole()):
        lab = rk.Lab(task, n_samples=4000)
        rk.evaluate(lab.agent, task, episodes=2, max_steps=2)


if __name__ == "__main__":
    main()
