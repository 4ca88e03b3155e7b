"""The `termsift` command."""

import os
import sys

from services.processes.allocation import tune_allocation


def main() -> None:
    # The cores are shared out by our own threads and processes. Threads inside BLAS would fight
    # them, and would make a model depend on the machine.
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    tune_allocation()
    from app.cli.commands import all_commands
    from app.cli.output import say

    try:
        all_commands()()
    except Exception as error:
        from services.failures import explain, trace

        known = explain(error) or (error if isinstance(error, OSError) else None)
        say(f"Error: {known}" if known else f"Internal error:\n{trace(error)}", "red")
        sys.exit(1)
