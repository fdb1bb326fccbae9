version: 1
description: '`sra t1, zero, t2` at main exposes its rs2'
expected:
  core: leak
  picorv32: leak
  strict: leak
