"""The language-neutral form of code, and the builder that front ends lower it with."""
