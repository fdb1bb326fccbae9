version: 1
description: the word at sandbox+0x54 is unchanged on the model and 0x00000000 on
  the design
expected:
  picorv32: clean
  strict: leak
