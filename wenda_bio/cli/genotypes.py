"""``wenda-bio genotypes``."""

import typer

app = typer.Typer(no_args_is_help=True, help="Polygenic scores from PLINK files.")
