import hashlib
import inspect
import os
from importlib import resources

import pytest
import tiktoken
from floor_projects import GUIDE
from tiktoken_ext import openai_public

from prefixlint.core import tokens


def test_the_offline_vocabulary_is_the_one_that_tiktoken_publishes():
    vocabulary = resources.files("tiktoken_ext").joinpath("data").joinpath("cl100k_base.tiktoken").read_bytes()
    assert hashlib.sha256(vocabulary).hexdigest() in inspect.getsource(openai_public.cl100k_base)


def test_special_tokens_are_ordinary_text():
    assert tokens.count("<|endoftext|>") == 7


def test_long_text_is_counted_in_pieces_without_changing_the_count():
    text = GUIDE * 100
    assert tokens.count(text) == len(tokens._encoding().encode_ordinary(text))


def test_without_the_extra_tiktoken_keeps_its_download_in_our_cache(monkeypatch, home):
    def no_network(name):
        asked.append((name, os.environ["TIKTOKEN_CACHE_DIR"]))
        raise ConnectionError

    asked = []
    monkeypatch.delenv("TIKTOKEN_CACHE_DIR", raising=False)
    monkeypatch.setattr(tokens, "find_spec", lambda name: None)
    monkeypatch.setattr(tokens, "_encoding", tokens._encoding.__wrapped__)
    monkeypatch.setattr(tiktoken, "get_encoding", no_network)
    with pytest.raises(tokens.TokenizerMissing, match="offline"):
        tokens.count("a")
    assert asked == [("cl100k_base", str(home / "cache" / "tiktoken"))]
    assert "TIKTOKEN_CACHE_DIR" not in os.environ
