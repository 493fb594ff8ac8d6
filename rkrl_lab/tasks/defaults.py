"""The agent that a task asks for."""

from rkrl_lab.agent.estimator import RobustKBRL
from rkrl_lab.tasks import Task


def default_agent(task: Task) -> RobustKBRL:
    """An unfitted agent with the settings that suit `collect(task)`.

    Parameters
    ----------
    task : Task
        Its `agent_settings()` gives the settings.

    Returns
    -------
    RobustKBRL

    Examples
    --------
    >>> rk.default_agent(rk.DoublePole()).metric
    'riccati'
    """
    if not isinstance(task, Task):
        raise TypeError(f"Expected a task, such as rk.Acrobot(), not {task!r}.")
    return RobustKBRL().set_params(**task.agent_settings())
