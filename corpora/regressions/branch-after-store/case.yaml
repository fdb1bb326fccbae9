version: 2
description: With WritebackStage and without BranchTargetALU, Ibex sends a taken branch
  that waits for a store to its comparison's result.
expected:
  ibex: clean
  ibex WritebackStage=1: architectural
