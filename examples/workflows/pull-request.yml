name: prefixlint

on: pull_request

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  prefixlint:
    name: prefixlint
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7 # zizmor: ignore[unpinned-uses] a starter file; pin it by your own policy
        with:
          fetch-depth: 2 # the merge commit and the base
          persist-credentials: false
      - uses: OWNER/prefixlint@REF # zizmor: ignore[unpinned-uses] a starter file; pin it by your own policy
