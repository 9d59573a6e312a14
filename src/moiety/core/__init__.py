"""The graph, result types, threads and the primitives that kernels share."""
