"""The generator: a function from any byte string to a valid, terminating test case.

It knows the instruction set and nothing of any design's bugs.
"""
