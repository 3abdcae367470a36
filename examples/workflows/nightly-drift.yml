# `drift --live` starts the repository's MCP servers and hooks, so never run it on a pull request.
name: prefixlint drift

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}

jobs:
  drift:
    name: drift
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7 # zizmor: ignore[unpinned-uses] an example; pin it by your own policy
        with:
          persist-credentials: false
      # Install what your servers and hooks need here.
      - run: pipx install "prefixlint[offline,mcp] @ git+https://github.com/OWNER/prefixlint@REF"
      - run: prefixlint governor drift --live --yes --format github
