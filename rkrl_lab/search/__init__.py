"""autofit: from a log, an environment or a task to a judged agent."""
