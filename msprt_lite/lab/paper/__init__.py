"""Reproduce the paper's experiment and figures."""
