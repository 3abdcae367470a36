"""Fetch and count manifests and other documents for the index, and correct a local manifest's estimate."""

import re
from pathlib import Path

import httpx2

from prefixlint.core.documents import Unreadable
from prefixlint.core.files import replace_file
from prefixlint.core.tokens import TOKENIZER, count

from .. import lock
from ..files.documents import MAX_FILE_BYTES
from ..floor.manifests import counted_text, name_of_url, parse_manifests
from ..floor.survey import Probe
from ..manifest import Manifest
from .launch import Launch, ProbeFailed, shown_url

LOCAL = "file"
"""What a local manifest's entry has in place of a URL's digest."""


def manifest_entry(manifest: Manifest, settings: str = LOCAL) -> lock.ManifestEntry:
    tokens = count(counted_text(manifest))
    return lock.ManifestEntry(settings=settings, estimated_tokens=tokens, tokenizer_version=TOKENIZER)


def fetch_manifests(probe: Probe, launch: Launch) -> dict[str, lock.ManifestEntry]:
    data = _download(probe, launch)
    name = f"{name_of_url(probe.config['url'])}.{'json' if data.lstrip()[:1] in b'[{' else 'yaml'}"
    try:
        manifests = parse_manifests(data, name)
    except Unreadable as error:
        raise launch.failure("the response is not a manifest", str(error)) from None
    if not manifests:
        raise ProbeFailed("the response holds no manifest")
    return {manifest.id: manifest_entry(manifest, probe.settings) for manifest in manifests}


def fetch_document(probe: Probe, launch: Launch) -> lock.Entry:
    text = _download(probe, launch).decode(errors="replace")
    tokens = count(f"Instructions from: {probe.config['url']}\n{text}\n")
    return lock.Entry(settings=probe.settings, estimated_tokens=tokens, tokenizer_version=TOKENIZER)


def _download(probe: Probe, launch: Launch) -> bytes:
    url, data = probe.config["url"], bytearray()
    launch.secrets.update({url} - {shown_url(url)})
    try:
        with httpx2.stream("GET", url, timeout=launch.timeout, follow_redirects=True) as response:
            if not response.is_success:
                raise ProbeFailed(f"HTTP {response.status_code}")
            for chunk in response.iter_bytes():
                data += chunk
                if len(data) > MAX_FILE_BYTES:
                    raise ProbeFailed(f"larger than the limit of {MAX_FILE_BYTES // 2**20} MiB")
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise launch.failure("the download failed", str(error) or type(error).__name__) from None
    return bytes(data)


def rewrite_estimate(path: Path, manifest: Manifest, tokens: int) -> None:
    """Change the declared values and no other byte, so that comments and layout stay."""
    data = path.read_bytes()
    if manifest.estimated_tokens is not None:
        mended = manifest._replace(estimated_tokens=tokens)
        data, manifest = _replace_value(data, path.name, "estimatedTokens", str(tokens), manifest, mended), mended
    if not lock.is_current_tokenizer(manifest.tokenizer_version):
        mended = manifest._replace(tokenizer_version=TOKENIZER)
        data = _replace_value(data, path.name, "tokenizer_version", f'"{TOKENIZER}"', manifest, mended)
    replace_file(path, data)


def _replace_value(data: bytes, name: str, key: str, value: str, old: Manifest, new: Manifest) -> bytes:
    """The key may also stand in a schema or a comment, so each place is tried and the result read back."""
    expected = [new if manifest == old else manifest for manifest in parse_manifests(data, name)]
    for match in re.finditer(rb"""%b["']?\s*:\s*("[^"\n]*"|'[^'\n]*'|[^\s,}#]+)""" % key.encode(), data):
        edited = data[: match.start(1)] + value.encode() + data[match.end(1) :]
        try:
            if parse_manifests(edited, name) == expected:
                return edited
        except Unreadable:
            continue
    raise Unreadable(f"cannot rewrite it safely; set {key} to {value} by hand")
