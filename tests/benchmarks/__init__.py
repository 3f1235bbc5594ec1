"""Speed and memory beside other software. `python -m tests.benchmarks --help` lists the jobs."""
