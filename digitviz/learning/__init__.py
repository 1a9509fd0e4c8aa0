"""How a network learns: one step in slow motion, and questions that an experiment answers."""
