version: 1
name: coreblocks
description: Written for coreblocks, from its source and its findings, and leaving out faults.
  It survived 32,000 executions, which is evidence and not proof.
observation: [ct]
execution: [cond, btb, rsb]
window: 128
nesting: 16
btb_targets: address-taken # its BTB's tags are whole addresses
rsb_targets: call-sites
passes_fences: true
