version: 1
description: A load takes another store's data, and an access exposes it.
expected:
  baseline Psf=1: leak
  no-spec: clean
  picorv32 BARREL_SHIFTER=1: clean
