version: 1
name: libra-weak
description: Each instruction's leakage class and unsafe operands, and no program
  counter.
observation: []
execution: [seq]
window: 32
nesting: 1
btb_targets: any
rsb_targets: any
shadow_stack: false
forwarding: window
classes:
  alu:
    of: [alu, shift, mark]
    dummy: addi
    unsafe: []
  multiply:
    of: [multiply]
    dummy: mul
    unsafe: []
  signed-division:
    of: [div, rem]
    dummy: div
    unsafe: [rs1, rs2]
  unsigned-division:
    of: [divu, remu]
    dummy: divu
    unsafe: [rs1, rs2]
  load-byte:
    of: [lb, lbu]
    dummy: lbu
    unsafe: [address]
  load-half:
    of: [lh, lhu]
    dummy: lhu
    unsafe: [address]
  load-word:
    of: [lw]
    dummy: lw
    unsafe: [address]
  store-byte:
    of: [sb]
    dummy: sb
    unsafe: [address]
  store-half:
    of: [sh]
    dummy: sh
    unsafe: [address]
  store-word:
    of: [sw]
    dummy: sw
    unsafe: [address]
  branch:
    of: [branch]
    dummy: ''
    unsafe: [outcome]
  call:
    of: [call]
    dummy: ''
    unsafe: [target]
  return:
    of: [return]
    dummy: ''
    unsafe: []
  secret-branch:
    of: [secret-branch]
    dummy: ''
    unsafe: []
  secret-call:
    of: [secret-call]
    dummy: ''
    unsafe: []
  level-branch:
    of: [level-branch]
    dummy: ''
    unsafe: []
  level-call:
    of: [level-call]
    dummy: ''
    unsafe: []
  context:
    of: [context]
    dummy: ''
    unsafe: []
blocklist: [system]
