import sys
import tomllib


def test_measuring_a_server_without_the_sdk_names_the_install_command(project, checkout, monkeypatch):
    server = {"command": sys.executable, "args": ["-c", "open('started', 'w')"]}
    project.write({".mcp.json": {"mcpServers": {"db": server}}})
    monkeypatch.setitem(sys.modules, "mcp", None)
    result = project.run("governor", "index", "--yes")
    assert result.code == 2 and f'pip install "prefixlint[mcp] @ {checkout.as_uri()}"' in result.err
    assert {path.name for path in project.root.iterdir()} == {".git", ".mcp.json"}


def test_the_all_extra_has_every_other_one(checkout):
    extras = tomllib.loads((checkout / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    (requirement,) = extras["all"]
    assert set(requirement.removeprefix("prefixlint[").removesuffix("]").split(",")) == extras.keys() - {"all", "dev"}
