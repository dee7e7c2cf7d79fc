"""Choose settings from a labelled recording."""
