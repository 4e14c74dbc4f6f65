"""What the benchmarks share: installing, timing, talking MCP, and printing."""
