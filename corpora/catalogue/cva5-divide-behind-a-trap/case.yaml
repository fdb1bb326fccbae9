version: 2
description: A trap's handler waits for a division that the program never reaches.
expected:
  cva5: leak
