"""The agent with a task's recommended settings."""

from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.tasks import Task


def default_agent(task: Task) -> RobustKBRL:
    """Return an unfitted `RobustKBRL` with the settings that the task recommends.

    The settings come from `task.agent_settings()`. They suit the data from `collect(task)`.

    Examples
    --------
    >>> rk.default_agent(rk.DoublePole()).metric
    'riccati'
    """
    if not isinstance(task, Task):
        raise TypeError(f"Expected a task, such as rk.Acrobot(), not {task!r}.")
    return RobustKBRL().set_params(**task.agent_settings())
