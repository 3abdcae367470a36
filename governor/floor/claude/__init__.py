"""Claude Code. It has plugins, hooks, styles and many settings, so it needs a package of its own."""
