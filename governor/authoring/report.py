"""What `governor check PATH` prints above its findings, and the rows of the job summary."""

from collections.abc import Iterator

from prefixlint.core.terminal import plural

from .check import Cost, Measured, PackageCheck

_PARTS = 8


def text_lines(check: PackageCheck, everything: bool) -> Iterator[str]:
    for measured in check.packages:
        yield headline(measured)
        parts = list(measured.parts.items()) if list(measured.parts) != [measured.package.id] else []
        shown = parts if everything else parts[:_PARTS]
        for part, (tokens, whole) in shown:
            yield f"{whole:>9,}  {part}" + (f" ({tokens:,} until its schema is loaded)" if tokens != whole else "")
        if len(shown) < len(parts):
            yield f"{'':11}and {plural(len(parts) - len(shown), 'smaller part')}; --all lists them"
        yield from (f"  {remark.path}: {remark.message}" for remark in measured.remarks)
        yield ""
    if len(check.packages) > 1:
        yield from (f"A user who installs all of them pays {_amount(check.together)}.", "")


def headline(measured: Measured) -> str:
    line = f"{measured.package.id} adds {'' if measured.complete else 'at least '}{_amount(measured.cost)}."
    if measured.before is None:
        return line
    deferred, whole = (now - then for now, then in zip(measured.cost, measured.before, strict=True))
    return f"{line} This change: {deferred:+,}" + (f", or {whole:+,} with the schemas." if whole != deferred else ".")


def _amount(cost: Cost) -> str:
    whole = f", or {cost.whole_tokens:,} with every tool's schema loaded" if cost.whole_tokens != cost.tokens else ""
    return f"{plural(cost.tokens, 'token')} in every request{whole}"
