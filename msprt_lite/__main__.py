"""`python -m msprt_lite`: the command line. Not installed on boards."""

import sys

from .lab.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
