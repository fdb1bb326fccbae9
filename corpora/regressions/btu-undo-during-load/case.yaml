version: 1
description: Undoing a squash overwrote the position of a trace that was loaded in
  the same cycle.
expected:
  cassandra-stl: clean
  libra: clean
