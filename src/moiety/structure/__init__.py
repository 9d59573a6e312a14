"""The shape of a graph."""
