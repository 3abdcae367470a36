name: prefixlint
description: Find code that breaks the prompt cache, and hold an agent's startup tokens to a budget.
branding:
  icon: zap
  color: yellow

inputs:
  paths:
    description: Files or folders to lint, from the working directory, separated by spaces or lines. Empty for the whole project.
    default: ""
  working-directory:
    description: The project's folder, from the workspace.
    default: "."
  run:
    description: "What to run: all, lint or governor."
    default: all
  fail-on:
    description: "The lowest severity that fails the step: warning, error or never."
    default: warning
  governance-dry-run:
    description: Report the gate's findings without failing on them. The lint still fails.
    default: "false"
  base:
    description: The commit, branch or tag to compare with. Only findings that are new since then fail. Empty for the base of the pull request, merge group or push.
    default: ""
  sarif-file:
    description: Where to write the SARIF report, from the workspace. Empty for the runner's temporary folder.
    default: ""
  packages:
    description: Plugins, marketplaces, skills or saved tools/list replies that you publish. The gate then measures these and not the project.
    default: ""
  budget:
    description: The budget in tokens. Empty for tokenBudget in the settings.
    default: ""
  token:
    description: A token that can read the repository, to fetch the usage refs and the base. Empty to use the checkout's credentials.
    default: ${{ github.token }}

outputs:
  exit-code:
    description: 0 if clean, 1 for findings, 2 for a usage or settings error.
    value: ${{ steps.prefixlint.outputs.exit-code }}
  findings:
    description: The number of errors and warnings, those of a dry run included.
    value: ${{ steps.prefixlint.outputs.findings }}
  errors:
    description: The number of errors.
    value: ${{ steps.prefixlint.outputs.errors }}
  warnings:
    description: The number of warnings.
    value: ${{ steps.prefixlint.outputs.warnings }}
  floor-tokens:
    description: The tokens that load at startup. Empty if the gate did not run.
    value: ${{ steps.prefixlint.outputs.floor-tokens }}
  floor-delta:
    description: What the change adds to the floor. Empty if there is no base.
    value: ${{ steps.prefixlint.outputs.floor-delta }}
  budget:
    description: The token budget. Empty if the gate did not run.
    value: ${{ steps.prefixlint.outputs.budget }}
  sarif-file:
    description: The path of the SARIF report. Empty after a usage or settings error.
    value: ${{ steps.prefixlint.outputs.sarif-file }}

runs:
  using: composite
  steps:
    - id: prefixlint
      name: Run prefixlint
      shell: bash
      # -I keeps the checked files off Python's import path.
      run: |
        python="$(command -v python3 || echo python)"
        "$python" -I "$GITHUB_ACTION_PATH/prefixlint/cli/action/launch.py"
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_RUN: ${{ inputs.run }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_GOVERNANCE_DRY_RUN: ${{ inputs.governance-dry-run }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        INPUT_PACKAGES: ${{ inputs.packages }}
        INPUT_BUDGET: ${{ inputs.budget }}
        INPUT_TOKEN: ${{ inputs.token }}
