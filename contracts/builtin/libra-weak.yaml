version: 1
name: libra-weak
description: Each instruction's leakage class and unsafe operands, and no program counter.
classes:
  alu: {of: [alu, shift, mark], dummy: addi}
  multiply: {of: [multiply], dummy: mul}
  signed-division: {of: [div, rem], dummy: div, unsafe: [rs1, rs2]}
  unsigned-division: {of: [divu, remu], dummy: divu, unsafe: [rs1, rs2]}
  load-byte: {of: [lb, lbu], dummy: lbu, unsafe: [address]}
  load-half: {of: [lh, lhu], dummy: lhu, unsafe: [address]}
  load-word: {of: [lw], dummy: lw, unsafe: [address]}
  store-byte: {of: [sb], dummy: sb, unsafe: [address]}
  store-half: {of: [sh], dummy: sh, unsafe: [address]}
  store-word: {of: [sw], dummy: sw, unsafe: [address]}
  branch: {of: [branch], unsafe: [outcome]}
  call: {of: [call], unsafe: [target]}
  return: {of: [return]}
  secret-branch: {of: [secret-branch]}
  secret-call: {of: [secret-call]}
  level-branch: {of: [level-branch]}
  level-call: {of: [level-call]}
  context: {of: [context]}
blocklist: [system]
