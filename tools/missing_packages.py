"""Prints each argument, NAME or NAME==VERSION, that is not installed."""

import sys
from importlib.metadata import PackageNotFoundError, version

for requirement in sys.argv[1:]:
    name, _, wanted = requirement.partition("==")
    try:
        if version(name) != wanted and wanted:
            print(requirement)
    except PackageNotFoundError:
        print(requirement)
