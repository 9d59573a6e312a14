"""Flows, minimum cuts, spectral cuts, seed expansion and the community profile."""
