import json

from hypothesis import given, settings
from hypothesis import strategies as st
from prefixlint.governor.enforcement import json_text

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('a"\\{}[],: é\n', max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text('k"}', max_size=2), inner, max_size=3),
    max_leaves=8,
)


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(
    st.dictionaries(st.sampled_from("ab"), values),
    st.lists(values, max_size=2),
    values,
    st.sampled_from([None, 0, 2, "\t"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["[]", "[ ]", "[\n]", "[\n  ]"]),
    st.booleans(),
)
def test_removing_what_was_added_gives_the_first_text(others, items, value, indent, newline, empty, list_first):
    document = {"list": items, **others}
    first = json.dumps(document, indent=indent, ensure_ascii=False).replace('"list": []', f'"list": {empty}')
    first = first.replace("\n", newline)
    text = json_text.add(first, ["list"], [(None, value), (None, 1)])
    text = json_text.add(text, [], [("new", value), ("second", 2), ("third", 3)])
    assert json.loads(text) == {**others, "list": [*items, value, 1], "new": value, "second": 2, "third": 3}
    removals = [(["list"], [len(items), len(items) + 1]), ([], ["new", "third"]), ([], ["second"])]
    for container, names in removals[:: 1 if list_first else -1]:
        text = json_text.remove(text, container, names)
    assert text == first


def test_an_addition_is_laid_out_like_its_neighbours():
    text = json_text.add('{\r\n\t"a": 1\r\n}\r\n', [], [("b", {})])
    assert json_text.add(text, ["b"], [("c", False)]) == '{\r\n\t"a": 1,\r\n\t"b": {\r\n\t\t"c": false\r\n\t}\r\n}\r\n'
