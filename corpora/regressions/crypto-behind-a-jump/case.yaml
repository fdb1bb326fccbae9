version: 1
description: A wrong path reaches crypto code by a direct jump, which a check of the
  predicted target misses.
expected:
  baseline: leak
  cassandra: clean
  cassandra-lite: clean
  cassandra-stl: clean
  libra: clean
  no-spec: clean
