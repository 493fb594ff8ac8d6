"""Write notebook 12's log, flaws and all: python -m tools.make_cart_log"""

from pathlib import Path

import gymnasium
import numpy as np
import pandas as pd

import rkrl_lab as rk

if __name__ == "__main__":
    data = rk.collect(gymnasium.make("CartPole-v1"), 6000, seed=0)
    episode = pd.Series(data.terminated).shift(fill_value=False).cumsum()
    log = pd.DataFrame({"run": episode + 1, "step": episode.groupby(episode).cumcount()})
    log[["position", "speed", "angle", "spin"]] = data.states.round(4).astype(str)
    log["push"] = np.where(data.actions, "right", "left")
    log["reward"] = 1
    log["fell"] = np.where(
        episode < 100, data.terminated.astype(str), np.where(data.terminated, "TRUE", "false")
    )
    log.loc[41, "speed"] = log.loc[41, "speed"].replace(".", ",")
    log.loc[207, "angle"] = ""
    lines = log.to_csv(index=False).splitlines()
    lines.insert(3000, "," * 8)
    (Path(__file__).parents[1] / "notebooks/cart_log.csv").write_text("\n".join(lines) + "\n")
