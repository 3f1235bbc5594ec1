"""The values published by Scholten, Schumacher and Kelber (2026), to compare ours with.

Tables 1 and 2 are as printed. The values of Figures 4 to 7 were read from the vector figures in
the authors' repository, https://github.com/LuSchumacher/vicarious-functioning-nsddm, at commit
3d4475bf059108586f4ad5b2accbf7b6c65b3f7c. `mean` and `sd` are across participants, and times are in
seconds. Nothing is corrected.
"""

from importlib.resources import files

import pandas as pd


def _read(name: str) -> pd.DataFrame:
    with files(__name__).joinpath(f"{name}.csv").open() as file:
        return pd.read_csv(file)


def table1() -> pd.DataFrame:
    """The cue patterns, with the index and the column names of `lenslib.task.patterns`."""
    return _read("table1_patterns").set_index("pattern")


def table2() -> pd.DataFrame:
    """Mean correct RT, by group and `n_cues`."""
    return _read("table2_correct_rt")


def figure4() -> pd.DataFrame:
    """Moving averages by group, `quantity` (rt, accuracy) and `trial` (about every fifth)."""
    return _read("figure4_moving_averages")


def figure5() -> pd.DataFrame:
    """RT and accuracy by group, `quantity`, `source` (observed, resimulated) and `validity`."""
    return _read("figure5_resimulation")


def figure6() -> pd.DataFrame:
    """Posterior medians by group, `quantity` (b_v, a, tau_0) and `trial` (about every fifth)."""
    return _read("figure6_trajectories")


def figure7() -> pd.DataFrame:
    """Posterior medians by group, as the figure labels them, and `quantity` (v_0, b_tau, beta)."""
    return _read("figure7_static_parameters")
