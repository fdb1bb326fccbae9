// SeMPE: a secure jump runs its not-taken path and then its taken one. Both change memory, and the
// outcome chooses whose registers remain.
#include "model.h"

namespace rvz {

constexpr u32 kOverflow = 24, kUnmatched = 25;

// Whether the present instruction is an eosjmp, or the prefix of a branch.
bool Model::at_secure_hint() {
  const Instruction& instruction = step_.instruction;
  if (!(image_.sempe || contract_.both_paths) || state_.contexts) return false;
  if (!instruction.is_secure_prefix()) return instruction.is_eosjmp();
  const Instruction* next = fetch(step_.pc + 4);
  return next && next->effect == Effect::kBranch;
}

void Model::secure_jump() {
  const u32 target = step_.pc + step_.instruction.imm;
  if (decoder_.is_misaligned(target)) return trap(kFetchMisaligned);
  if (blocks_.size() == kMaxBlocks) return trap(kOverflow);
  result_.outcomes[blocks_.size()] = mix(result_.outcomes[blocks_.size()], step_.taken + 1);
  blocks_.push_back({target, {step_.taken, step_.condition}, false, state_.registers});
  finish(0, step_.following.pc);
}

void Model::end_path() {
  if (blocks_.empty()) return trap(kUnmatched);
  Block& block = blocks_.back();
  const bool jumps_back = !std::exchange(block.jumped_back, true);
  const u64 next_pc = jumps_back ? block.target : step_.following.pc;
  for (u32 reg = 1; reg < 32; ++reg) {
    const Value own = state_.registers[reg], other = std::exchange(block.registers[reg], own);
    Value kept = jumps_back || !block.taken.bits ? other : own;
    if (!jumps_back && (own.bits != other.bits || own.label != other.label)) {
      kept.label = taint_.join(block.taken.label, taint_.join(own.label, other.label));
    }
    set(reg, kept);
  }
  if (!jumps_back) blocks_.pop_back();
  finish(0, next_pc);
}

}  // namespace rvz
