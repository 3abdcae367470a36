"""How often each part of a request changes, and the evidence for that."""
