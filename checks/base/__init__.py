"""`--base`: what a change introduces. The base commit is checked too, and the two results are compared."""
