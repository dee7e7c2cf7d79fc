"""Replay, score and plot recordings."""
