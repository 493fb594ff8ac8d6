"""From files, tables and episodes to the arguments of `Transitions`."""
