# Findings as code scanning alerts, each with its flow from the source to the prompt.
name: prefixlint code scanning

on:
  pull_request:
  push:
    branches: [main]

permissions: {}

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  prefixlint:
    name: prefixlint
    runs-on: ubuntu-latest
    permissions:
      actions: read # the upload needs it in a private repository
      contents: read
      security-events: write # to upload SARIF
    steps:
      - uses: actions/checkout@v7 # zizmor: ignore[unpinned-uses] an example; pin it by your own policy
        with:
          fetch-depth: 0 # a push can bring any number of commits
          persist-credentials: false
      - id: prefixlint
        uses: OWNER/prefixlint@REF # zizmor: ignore[unpinned-uses] an example; pin it by your own policy
      - if: ${{ !cancelled() && steps.prefixlint.outputs.sarif-file != '' }}
        uses: github/codeql-action/upload-sarif@v4 # zizmor: ignore[unpinned-uses] an example; pin it by your own policy
        with:
          sarif_file: ${{ steps.prefixlint.outputs.sarif-file }}
          category: prefixlint
