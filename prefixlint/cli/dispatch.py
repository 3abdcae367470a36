"""Run one command of a group without importing the others."""

from importlib import import_module


def dispatch(program: str, about: str, package: str, commands: dict[str, str], argv: list[str]) -> int:
    if not argv or argv[0] not in commands:
        return _explain_group(program, about, commands, argv)
    name, *rest = argv
    module = import_module(f"{package}.{name}")
    # A group, or a command too hot to pay for argparse, reads its own arguments.
    if hasattr(module, "main"):
        return int(module.main(rest))
    from argparse import ArgumentParser, RawDescriptionHelpFormatter

    parser = ArgumentParser(
        f"{program} {name}", description=module.__doc__, formatter_class=RawDescriptionHelpFormatter, allow_abbrev=False
    )
    module.configure(parser)
    return int(module.run(parser.parse_intermixed_args(rest) if "--" not in rest else parser.parse_args(rest)))


def _explain_group(program: str, about: str, commands: dict[str, str], argv: list[str]) -> int:
    from argparse import ArgumentParser

    from prefixlint import __version__

    parser = ArgumentParser(program, description=about, epilog=f"Run `{program} COMMAND --help` for its options.")
    parser.add_argument("--version", action="version", version=f"prefixlint {__version__}")
    choices = parser.add_subparsers(metavar="COMMAND", title="commands")
    for name, summary in commands.items():
        choices.add_parser(name, help=summary)
    parser.parse_args(argv)
    parser.print_help()
    return 2
