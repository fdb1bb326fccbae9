"""`--engine afl`: AFL++ chooses the bytes, and the ordinary workers run them."""
