"""Fill Numba's cache, so that the first panel need not wait: python -m rkrl_lab.precompile"""

import rkrl_lab as rk


def main() -> None:
    for task in (rk.PuddleWorld(), rk.Acrobot(), rk.DoublePole()):  # as the course meets them
        lab = rk.Lab(task, n_samples=4000)
        rk.evaluate(lab.agent, task, episodes=2, max_steps=2)


if __name__ == "__main__":
    main()
