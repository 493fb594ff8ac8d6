"""The agent that a task asks for."""

from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.tasks import Task


def default_agent(task: Task) -> RobustKBRL:
    """An unfitted `RobustKBRL` with the task's `agent_settings()`, which suit `collect(task)`.

    Examples
    --------
    >>> rk.default_agent(rk.DoublePole()).metric
    'riccati'
    """
    if not isinstance(task, Task):
        raise TypeError(f"Expected a task, such as rk.Acrobot(), not {task!r}.")
    return RobustKBRL().set_params(**task.agent_settings())
