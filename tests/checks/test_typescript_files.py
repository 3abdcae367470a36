"""TypeScript and JavaScript as files: what is skipped, how they are decoded, and living with findings."""

import subprocess
import sys

import pytest

FAULT = "export function buildSystemPrompt() {\n  return `Café. It is ${Date.now()}.`;\n}\n"
SQUEEZED = "function buildSystemPrompt(){return`It is ${Date.now()}.`}" + "function f(a){if(a){return a}}" * 40


def check(project, *options):
    result = project.run("check", "--all", "--format", "json", *options)
    places = [(found["path"], found["line"], found["rule"]) for found in result.json["findings"]]
    return result, places


@pytest.mark.parametrize("suffix", ["ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs"])
def test_every_suffix_is_read(project, suffix):
    project.write({f"app.{suffix}": FAULT})
    result, places = check(project)
    assert (result.code, places) == (1, [(f"app.{suffix}", 2, "volatile-time")])


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252"])
def test_a_finding_keeps_its_place_however_the_file_is_saved(project, encoding, line_end):
    project.write({"app.ts": FAULT.replace("\n", line_end).encode(encoding)})
    result, _ = check(project)
    assert [(found["line"], found["column"]) for found in result.json["findings"]] == [(2, 25)]
    assert result.json["errors"] == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (FAULT.encode("utf-16"), "UTF-16"),
        (b"\xff\xd8\0" + bytes(range(128, 256)), "binary"),
        (b"const a = 1;\nfunction f( {\n", "line 2"),
        (b"const a = 1;\n<<<<<<< HEAD\nf(1)\n=======\nf(2)\n>>>>>>> other\n", "merge conflict"),
        (b"const a = " + b"[" * 20_000 + b"]" * 20_000, "nested"),
    ],
    ids=["utf-16", "binary", "bracket", "conflict", "deep"],
)
def test_a_file_that_cannot_be_read_is_named_and_the_rest_is_checked(project, content, cause):
    project.write({"app.ts": FAULT, "broken.ts": content})
    result, places = check(project)
    (error,) = result.json["errors"]
    assert (error["path"], places) == ("broken.ts", [("app.ts", 2, "volatile-time")])
    assert cause in error["message"]


def test_a_nul_inside_a_string_is_ordinary_code(project):
    project.write({"app.js": f"const separator = '\0';\n{FAULT}".encode()})
    result, places = check(project)
    assert (result.json["errors"], places) == ([], [("app.js", 3, "volatile-time")])


def test_a_long_chain_of_text_is_followed(project):
    project.write({"app.ts": "export const buildSystemPrompt = () => " + '"Be brief. " + ' * 400 + "Date.now();\n"})
    assert check(project)[1] == [("app.ts", 1, "volatile-time")]


def test_a_large_bundle_is_read_unless_it_is_minified(project):
    project.write({"bundle.js": f"// {'padding ' * 12}\n" * 60_000 + FAULT})
    assert check(project)[1] == [("bundle.js", 60_002, "volatile-time")]


def test_bundles_and_declarations_are_skipped_and_counted(project):
    project.write({"a.min.js": FAULT, "b.js": SQUEEZED, "c.d.ts": FAULT, "d.d.mts": FAULT, "e.test.ts": FAULT})
    project.write({"node_modules/f/index.js": FAULT, "g-test.mjs": FAULT, "latest.ts": "export const a = 1;\n"})
    result, places = check(project)
    assert (result.code, places, result.json["stats"]["files"]) == (0, [], 1)
    assert result.json["stats"]["skipped"] == {"declaration files": 2, "minified bundles": 2, "test files": 2}
    printed = project.run("check")
    assert "minified bundles (2)" in printed.out


def test_a_script_that_a_web_framework_fills_in_is_skipped_and_counted(project):
    project.write({"templates/menu.js": "{% load static %}\nconst icon = {{ icon }};\n"})
    result, places = check(project)
    assert (result.code, places, result.json["stats"]["skipped"]) == (0, [], {"server-side templates": 1})


def test_a_prompt_with_template_tags_is_still_read(project):
    project.write({"app.js": "const guide = `\n{% if brief %}Be brief.{% endif %}`;\n" + FAULT})
    assert check(project)[1] == [("app.js", 4, "volatile-time")]


def test_a_prompt_on_one_long_line_is_no_bundle(project):
    project.write({"app.js": FAULT.replace("Café.", "Be brief; never guess. " * 200)})
    assert check(project)[1] == [("app.js", 2, "volatile-time")]


@pytest.mark.parametrize(
    "line",
    [
        "  return `It is ${Date.now()}.`; // prefixlint: ignore[volatile-time] -- on purpose",
        "  return `It is ${Date.now()}.`; /* prefixlint: ignore[volatile-time] */",
        "  // prefixlint: ignore[volatile-random, volatile-time]\n  return `It is ${Date.now()} ${Math.random()}.`;",
        "  // prefixlint: ignore[volatile-time]\n  return `Be brief.\n  It is ${Date.now()}.`;",
        "  const now = Date.now(); // prefixlint: ignore[volatile-time]\n  return `It is ${now}.`;",
    ],
    ids=["beside", "block", "above", "template", "source"],
)
def test_an_ignore_comment_hides_its_finding(project, line):
    project.write({"app.ts": f"export function buildSystemPrompt() {{\n{line}\n}}\n".encode()})
    result, places = check(project)
    assert (result.code, places) == (0, [])
    assert result.json["stats"]["suppressed"] > 0


def test_an_ignore_of_another_rule_hides_nothing_and_is_noted(project):
    project.write({"app.ts": FAULT.replace("`;", "`; // prefixlint: ignore[volatile-random]")})
    assert check(project)[1] == [("app.ts", 2, "unused-ignore"), ("app.ts", 2, "volatile-time")]


def test_an_ignore_inside_a_string_is_no_comment(project):
    project.write({"app.ts": FAULT.replace("Café.", "// prefixlint: ignore[volatile-time]")})
    assert check(project)[1] == [("app.ts", 2, "volatile-time")]


def test_a_baseline_survives_moved_lines_and_lets_new_faults_through(project):
    project.write({"app.ts": FAULT})
    assert project.run("check", "--write-baseline").code == 0
    project.write({"app.ts": f"// moved\n\n{FAULT}"})
    assert project.run("check").code == 0
    project.write({"other.ts": FAULT})
    result, places = check(project)
    assert (result.code, places) == (1, [("other.ts", 2, "volatile-time")])


def test_a_changed_helper_is_seen_through_the_cache(project):
    prompt = 'import { stamp } from "./stamp";\nexport const buildSystemPrompt = () => `It is ${stamp()}.`;\n'
    project.write({"app.ts": prompt, "stamp.ts": 'export const stamp = () => "noon";\n'})
    assert check(project)[1] == []
    project.write({"stamp.ts": "export const stamp = () => Date.now();\n"})
    assert check(project)[1] == check(project, "--no-cache")[1] == [("app.ts", 2, "volatile-time")]


def test_a_broken_tsconfig_is_named(project):
    prompt = 'import { stamp } from "@/stamp";\nexport const buildSystemPrompt = () => `It is ${stamp()}.`;\n'
    project.write({"app.ts": prompt, "tsconfig.json": '{\n"compilerOptions": {{\n'})
    for _ in ("cold", "cached"):
        result, _places = check(project)
        assert result.code == 1
        assert "tsconfig.json, line 2" in result.json["errors"][0]["message"]


@pytest.mark.parametrize(("name", "is_loaded"), [("notes.md", False), ("app.ts", True)])
def test_only_a_project_with_typescript_loads_its_grammar(project, name, is_loaded):
    python = 'import time\ndef build_system_prompt():\n    return f"It is {time.time()}."\n'
    project.write({"app.py": python, name: FAULT})
    command = [sys.executable, "-X", "importtime", "-m", "prefixlint", "check"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert "app.py:3" in done.stdout
    assert any(part in done.stderr for part in ("sitter_typescript", "sitter_javascript", ".typescript")) is is_loaded


def test_a_minified_bundle_that_embeds_much_data_is_skipped(project):
    code = "function f(a){if(a){return a};return 0};" * 300
    project.write({"bundle.js": f'{code}var wasm="{"A" * 900_000}";\n{FAULT}'})
    assert check(project)[0].json["stats"]["skipped"] == {"minified bundles": 1}


def test_a_minified_table_of_texts_is_skipped(project):
    project.write({"locale.js": "const " + ",".join(f'a{number}="Save the file"' for number in range(99)) + ";"})
    assert check(project)[0].json["stats"]["skipped"] == {"minified bundles": 1}


def test_the_wrapper_of_a_bundled_library_is_cut_and_counted(project):
    body = f"// {'padding ' * 12}\n" * 11_000 + "const systemPrompt = Date.now();\n"
    project.write({"app.js": f"(function () {{\n{body}}})();\n{FAULT}"})
    result, places = check(project)
    assert (result.json["stats"]["cut"], [rule for *_, rule in places]) == ({"size": 1}, ["volatile-time"])


def test_a_long_fluent_chain_is_read(project):
    chain = "program" + '.option("--flag")' * 60
    project.write({"app.js": f"export function buildSystemPrompt() {{ {chain}; return `It is ${{Date.now()}}`; }}"})
    assert check(project)[1] == [("app.js", 1, "volatile-time")]
