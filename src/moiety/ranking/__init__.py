"""Scores for nodes."""
