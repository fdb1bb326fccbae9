version: 1
description: An access past a mispredicted return shows on the bus.
expected:
  baseline: leak
  baseline-buses: leak
  cassandra: clean
  cassandra-lite: clean
  cassandra-stl: clean
  libra: clean
  no-spec: clean
