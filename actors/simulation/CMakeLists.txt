# Simulated machines, for measuring a pool at a size that no one host can run.
