"""The project's files, definitions and references, and questions about code that need no evaluation."""
