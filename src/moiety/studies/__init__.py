"""What builds on the methods."""
