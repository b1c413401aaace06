"""Real servers and services as child processes, for the tests and the benchmarks."""
