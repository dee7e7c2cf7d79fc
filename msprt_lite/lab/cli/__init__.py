"""One module for each command.

Its docstring is the help, `add_arguments(parser)` declares its options, and `run_command(options)`
executes it. All are imported to build the help, so they import the extras inside `run_command`.
"""
