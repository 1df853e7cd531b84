"""Learning the dictionaries of the sparse-coding baselines."""
