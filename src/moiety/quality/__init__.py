"""The score of a partition, and the agreement of two."""
