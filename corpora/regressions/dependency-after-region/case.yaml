version: 1
description: What follows a folded region reads a register that only one way wrote.
expected:
  libra: clean
