version: 2
description: A branch whose two ways meet trains the predictor, which then takes another
  time.
observers:
- timing
expected:
  cva5: leak
