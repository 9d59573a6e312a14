"""Graphs made from a model, and the karate club."""
