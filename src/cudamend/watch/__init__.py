"""`run --mend`: ports what only a run shows, from a traceback or from what the watcher saw."""
