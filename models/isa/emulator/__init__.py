"""The leakage model, which runs programs on Unicorn."""
