# This checkout's own code, from the environment that `make test` sets up.
repos:
  - repo: local
    hooks:
      - id: prefixlint
        name: prefixlint
        entry: .venv/bin/prefixlint check --staged
        language: system
        pass_filenames: false
        always_run: true
      - id: prefixlint-governor
        name: prefixlint governor
        entry: .venv/bin/prefixlint governor check
        language: system
        pass_filenames: false
        always_run: true
        verbose: true
