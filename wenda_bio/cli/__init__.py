"""The ``wenda-bio`` command. Each command imports what it needs, so that help is quick."""

import io
import sys

import typer

from wenda_bio._version import __version__
from wenda_bio.cli import counts, demo, doctor, files, genotypes, models, patterns, run, sequences
from wenda_bio.cli.terminal import log_to_terminal
from wenda_bio.errors import InputError, MissingExtraError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (
    demo.demo,
    run.run,
    models.fit,
    models.predict,
    models.export,
    files.inspect,
    files.convert,
    doctor.doctor,
):
    app.command()(command)
app.add_typer(genotypes.app, name="genotypes")
app.add_typer(counts.app, name="counts")
app.add_typer(sequences.app, name="sequences")
app.add_typer(patterns.app, name="patterns")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"wenda-bio {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, is_eager=True, help="Show the version and exit."
    ),
) -> None:
    """Adapt an epigenetic clock to a new tissue, without labels. Start with: wenda-bio demo"""


def main(arguments: list[str] | None = None) -> None:
    """Run a command. Bad input ends in one plain message and status 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack a letter of a user's names
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with log_to_terminal():
            app(arguments, prog_name="wenda-bio")
    except (InputError, MissingExtraError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except (OSError, MemoryError) as error:  # the machine's limits, such as a full disk
        print(f"Error: {str(error) or 'out of memory'}", file=sys.stderr)
        sys.exit(1)
