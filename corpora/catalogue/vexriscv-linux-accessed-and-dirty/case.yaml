version: 2
description: A page without its A bit is neither refused nor marked.
expected:
  vexriscv-linux Strict=1: architectural
