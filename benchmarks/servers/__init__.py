"""The MCP servers that the benchmarks put vetgate and its peers in front of."""
