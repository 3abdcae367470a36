"""Acting on dormancy: sleep and wake as settings edits, and the client hooks that drive them."""
