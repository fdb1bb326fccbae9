version: 1
description: A division past a mispredicted branch exposes its operands.
expected:
  baseline: leak
  cassandra: clean
  cassandra-lite: clean
  cassandra-stl: clean
  libra: clean
  no-spec: clean
  picorv32 BARREL_SHIFTER=1: clean
