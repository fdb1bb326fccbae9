version: 2
description: A user's load that is denied hands on the data that a supervisor's handler
  has just read.
expected:
  cva6: leak
