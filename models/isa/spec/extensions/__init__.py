"""One file for each extension. `table.py` finds them."""
