"""How long work runs: its deadline, its progress, its threads or executor, and its memory."""
