"""The `moiety` command. It parses, calls the library and prints."""

import os
from importlib import import_module

import click

from moiety import __version__

_COMMANDS = (
    "communities",
    "compare",
    "convert",
    "cut",
    "degrees",
    "expand",
    "generate",
    "info",
    "infomap",
    "rank",
    "recommend",
    "significance",
)


class _Commands(click.Group):
    """Imports a command's module only when it is used."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(import_module(f"moiety.cli.{cmd_name}"), cmd_name) if cmd_name in _COMMANDS else None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="moiety")
def moiety() -> None:
    """Find communities and rank nodes in networks."""


def main() -> None:
    # NumPy's BLAS would start a thread for each core, and they spin while the file is read.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Arrow's own allocator would hold on to its pages while the kernels need them.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    moiety()
