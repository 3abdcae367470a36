"""Get request bodies out of a user's function."""

import asyncio
import copy
import inspect
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from prefixlint.testing._capture import capture_requests


def build(builder: Callable[..., Any], *arguments: Any) -> list[Any]:
    """What the function sent through an SDK, else what it returned."""
    try:
        inspect.signature(builder).bind(*arguments)
    except TypeError as error:
        raise TypeError(f"the builder cannot be called ({error}): pass `inputs=[...]`, one for each call") from None
    with capture_requests() as sent:
        result = builder(*arguments)
        if inspect.iscoroutine(result):
            with ThreadPoolExecutor(1) as pool:  # the test itself may be running in an event loop
                result = pool.submit(asyncio.run, result).result()
        if isinstance(result, Iterator):  # a generator may yield one growing list again and again
            result = [copy.deepcopy(body) for body in result]
    if sent:
        return sent
    if isinstance(result, Mapping):
        return [result]
    if isinstance(result, list | tuple) and result:
        return list(result)
    raise ValueError(f"the builder neither sent a request nor returned a body; it returned {type(result).__name__}")
