"""The `bayes-xl` command. A command's module is imported only when it runs, to start quickly."""

import io
import sys
from importlib import import_module
from typing import Any

import click

from bayes_xl.errors import BayesError
from bayes_xl.hosts.warm_up import collect_rarely
from bayes_xl.version import __version__

# Command: its module in hosts/commands, which has a click command of that name, and its line in --help.
_COMMANDS = {
    "calc": ("calc", "Recalculate a workbook that uses the functions."),
    "convert": ("convert", "Rewrite a workbook's function names for another host."),
    "freeze": ("freeze", "Copy a workbook with values in place of its Bayes formulas."),
    "run": ("run", "Run one of the ribbon's analyses on a .csv or .xlsx file."),
    "examples": ("examples", "Copy the example workbooks to a folder."),
    "store": ("store", "Show or clear the stored fits."),
    "serve": ("serve", "Serve the functions to Office.js and LibreOffice."),
    "install": ("install", "Install the add-ins for this user."),
    "uninstall": ("install", "Remove the add-ins."),
    "doctor": ("install", "Look for the usual troubles and name their remedies."),
    "addin": ("addin", "Build the add-in files."),
}
_INTERRUPTED = 130  # the shells' convention for Ctrl-C


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module, _ = _COMMANDS[cmd_name]
        return getattr(import_module(f"bayes_xl.hosts.commands.{module}"), cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in _COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        collect_rarely()
        try:
            return super().invoke(ctx)
        except BayesError as error:
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:
            raise  # click ends quietly when `| head` has read enough
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}") from None
        except MemoryError:
            raise click.ClickException(
                "There isn't enough memory. Close programs, or use fewer rows."
            ) from None
        except KeyboardInterrupt:
            click.echo("Cancelled.", err=True)
            ctx.exit(_INTERRUPTED)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="bayes-xl")
def main() -> None:
    """Bayesian analysis for Excel workbooks."""
    # Output that Windows redirects is in a code page, which can't hold every label.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
