version: 2
description: A load with a user's rights reads a supervisor's page.
expected:
  vexriscv-linux: architectural
