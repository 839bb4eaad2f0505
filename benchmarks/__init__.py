"""Speed and size benchmarks. docs/performance.md describes the method and the results."""
