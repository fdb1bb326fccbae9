version: 2
description: A last-level entry that is no leaf is walked for ever.
expected:
  vexriscv-linux: hang
