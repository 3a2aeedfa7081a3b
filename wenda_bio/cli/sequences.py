"""``wenda-bio sequences``."""

import typer

app = typer.Typer(
    no_args_is_help=True, help="Predict binding from DNA in a species that has no labels."
)
