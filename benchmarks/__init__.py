"""Every published figure. `scripts/benchmark` is the entry, and docs/benchmarks.md the method."""
