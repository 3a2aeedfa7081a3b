"""``wenda-bio patterns``."""

import typer

app = typer.Typer(
    no_args_is_help=True, help="Find significant combinations of markers, intervals and subgraphs."
)
