"""The floor over git history."""
