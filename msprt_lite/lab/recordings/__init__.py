"""Read logs and tables into recordings."""
