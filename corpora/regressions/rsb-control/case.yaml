version: 1
description: A branch past a mispredicted return exposes its outcome.
expected:
  baseline: leak
  cassandra: clean
  cassandra-lite: clean
  cassandra-stl: clean
  libra: clean
  no-spec: clean
  picorv32 BARREL_SHIFTER=1: clean
