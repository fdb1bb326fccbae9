"""Experiments that establish why a test case fails, as docs/explanation/causes.md describes.

The model only proposes explanations. An edit that leaves the failure in place is strong evidence
against one. An edit that ends it is weak evidence, since any edit moves the timing, so it needs a
second experiment to bear it out.
"""
