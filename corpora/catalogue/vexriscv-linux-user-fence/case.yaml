version: 2
description: A user can run sfence.vma.
expected:
  vexriscv-linux: architectural
