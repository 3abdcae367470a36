"""Load a YAML cassette without building any of the Python or Ruby objects that its tags name."""

from typing import Any

import yaml

from prefixlint.core.documents import LOADER, MAX_EXPANDED_SIZE, Unreadable, check_yaml_limits
from prefixlint.traffic.logs.files import BadFile


class _Loader(LOADER):  # type: ignore[misc,valid-type]
    pass


def _plain_value(loader: Any, tag: str, node: yaml.Node) -> Any:
    if isinstance(node, yaml.MappingNode):
        return loader.construct_mapping(node, deep=True)
    if isinstance(node, yaml.SequenceNode):
        return loader.construct_sequence(node, deep=True)
    return loader.construct_yaml_binary(node) if tag == "!binary" else node.value


_Loader.add_multi_constructor("", _plain_value)
# A body is JSON, which has no dates, and in which `=` is ordinary text.
_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda loader, node: node.value)


def load_cassette(text: str) -> Any:
    try:
        check_yaml_limits(text, MAX_EXPANDED_SIZE + 10 * len(text))
        return yaml.load(text, _Loader)
    except Unreadable as error:
        raise BadFile(str(error)) from None
    except (yaml.YAMLError, ValueError) as error:  # the library's message may quote a prompt
        mark = getattr(error, "problem_mark", None)
        raise BadFile("not valid YAML" + (f" at line {mark.line + 1}" if mark else "")) from None
