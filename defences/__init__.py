"""One package for each defence. Its `defence.py` says what it adds to the fuzzer."""
