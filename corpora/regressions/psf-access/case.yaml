version: 1
description: A load takes another store's data, and an access exposes it.
expected:
  baseline Psf=1: leak
  cassandra: clean
  cassandra-lite: clean
  cassandra-stl: clean
  libra: clean
  no-spec: clean
  picorv32 BARREL_SHIFTER=1: clean
