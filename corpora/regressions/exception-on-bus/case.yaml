version: 1
description: An access past a trap shows on the bus.
expected:
  baseline: leak
  baseline-buses: leak
  cassandra: leak
  cassandra-lite: leak
  cassandra-stl: leak
  libra: clean
  no-spec: clean
