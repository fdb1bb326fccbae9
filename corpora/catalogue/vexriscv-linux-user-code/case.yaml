version: 2
description: With SUM, a supervisor runs a user's code.
expected:
  vexriscv-linux: architectural
