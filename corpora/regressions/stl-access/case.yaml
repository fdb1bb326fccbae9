version: 1
description: A load bypasses a store, and an access exposes the stale value.
expected:
  baseline: leak
  cassandra: leak
  cassandra-lite: clean
  cassandra-stl: clean
  libra: clean
  no-spec: clean
  picorv32 BARREL_SHIFTER=1: clean
