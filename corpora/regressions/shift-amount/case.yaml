version: 1
description: A shift's time depends on its amount.
expected:
  baseline: clean
  cassandra: clean
  cassandra-lite: clean
  cassandra-stl: clean
  libra: clean
  no-spec: clean
  picorv32: leak
  picorv32 BARREL_SHIFTER=1: clean
