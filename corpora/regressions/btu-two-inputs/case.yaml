version: 1
description: Two inputs agree on a branch, so it gets a trace, and a third goes the
  other way.
expected:
  cassandra: clean
  cassandra-lite: clean
  cassandra-stl: clean
  cassandra-stl btu-traces=two-inputs: leak
  libra: clean
  no-spec: clean
