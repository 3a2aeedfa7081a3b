"""``wenda-bio counts``."""

import typer

app = typer.Typer(
    no_args_is_help=True, help="Classify a small study's counts with help from other studies."
)
