"""The ``wenda-bio`` command. Each command imports what it needs, so that help is quick."""

import io
import sys

from wenda_bio.base.errors import UserError
from wenda_bio.cli import collector
from wenda_bio.cli.terminal import log_to_terminal


def main(arguments: list[str] | None = None) -> None:
    """Run a command. Bad input ends in one plain message and status 2."""
    if arguments is None:  # the process is ours
        collector.take_over()
    from wenda_bio.cli.app import app  # the companions' commands import this package

    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack a letter of a user's names
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with log_to_terminal():
            app(arguments, prog_name="wenda-bio")
    except UserError as error:
        print(f"Error: {error.message.spelled('shell')}", file=sys.stderr)
        sys.exit(2)
    except (OSError, MemoryError) as error:  # the machine's limits, such as a full disk
        print(f"Error: {str(error) or 'out of memory'}", file=sys.stderr)
        sys.exit(1)
