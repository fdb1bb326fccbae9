version: 1
description: An access past a trap exposes its address.
expected:
  baseline: leak
  cassandra: leak
  cassandra-lite: leak
  cassandra-stl: leak
  libra: clean
  no-spec: clean
  picorv32 BARREL_SHIFTER=1: clean
