"""The race against other packages. Run it with `make race`."""
