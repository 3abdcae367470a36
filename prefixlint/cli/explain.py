"""Print a rule's page: why it matters, an example, and how to fix it. With no rule, list them all."""

from argparse import ArgumentParser, Namespace

from prefixlint.cli import pages
from prefixlint.cli.output import add_color_option
from prefixlint.core.errors import UsageError, unknown_name
from prefixlint.core.terminal import console


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("rule", nargs="?", metavar="RULE", help="an id from a report, such as volatile-time")
    add_color_option(parser)


def run(args: Namespace) -> int:
    if args.rule is None:
        _list_rules()
        return 0
    if args.rule not in pages.PAGES:
        raise UsageError(unknown_name("rule", args.rule, list(pages.PAGES)))
    screen = console(args.color)
    if screen.is_terminal:
        from rich.markdown import Markdown

        screen.print(Markdown(pages.markdown(args.rule, 2), code_theme="ansi_dark"), soft_wrap=False)
    else:
        print(pages.markdown(args.rule))
    return 0


def _list_rules() -> None:
    width = max(map(len, pages.PAGES))
    for command, group in pages.GROUPS.items():
        print(command, *(f"  {rule:{width}}  {page.summary}" for rule, page in group.items()), "", sep="\n")
    print("Run `prefixlint explain RULE` for a rule's page.")
