"""Proofs without bounds: a product program for Boogie, with invariants that Houdini selects."""
