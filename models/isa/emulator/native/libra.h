// Libra's contexts, packed as contexts.py describes, and how instructions move through them.
#pragma once

#include "image.h"

namespace rvz {

// The operand of a level-offset branch.
struct Level {
  u32 offsets[2];  // if false, and if true
  u32 width, words;
  bool terminating;

  static Level of(u32 imm, bool terminating) {
    if (!terminating) return {{imm >> 9 & 15, imm >> 5 & 15}, (imm >> 1 & 15) + 1, 0, false};
    const u32 width = (imm >> 4 & 7) + 1;
    return {{imm >> 10 & 7, imm >> 7 & 7}, width, width * (imm >> 1 & 7), true};
  }

  bool is_valid() const { return std::max(offsets[0], offsets[1]) < width; }
};

// An address, and the contexts there.
struct Place {
  static constexpr u32 kCurrent = 0xffff, kShape = 0x3f0f3f0f, kMaxLeft = 63;

  u64 pc = 0;
  u32 contexts = 0;

  u32 width() const { return (contexts & 15) + 1; }
  u32 offset() const { return contexts >> 4 & 15; }
  u32 left() const { return contexts >> 8 & kMaxLeft; }
  u64 slice() const { return pc - 4 * offset(); }
  u32 caller() const { return contexts & ~kCurrent; }

  Place advance(u32 length = 4) const {
    if (left() && left() <= width()) return {slice() + 4 * width(), caller()};
    return {pc + length * width(), contexts - (left() ? width() << 8 : 0)};
  }

  Place jump(u64 target) const {
    if (!left()) return {target, contexts};
    const u32 rest = left() - (static_cast<int>(target - pc) >> 2);
    return {target,
            offset() < rest && rest <= kMaxLeft ? (contexts & ~0xff00u) | rest << 8 : caller()};
  }

  Place enter(const Level& level, bool taken) const {
    const u32 following = slice() + 4 * width(), chosen = level.offsets[taken];
    if (level.terminating && !level.words) return {following, caller()};
    return {following + 4 * chosen, caller() | level.words << 8 | chosen << 4 | (level.width - 1)};
  }

  Place call(u64 target) const { return {target, advance().contexts << 16}; }
  Place call(u64 target, u32 side) const {
    return {target + 4 * side, call(target).contexts | side << 4 | 1};
  }
  Place leave(u64 target) const { return {target, contexts >> 16}; }

  Place restore(u32 word) const {
    const Place saved{0, word >> 16 & 0x3fff};
    return {pc,
            (contexts & kCurrent) | (saved.offset() < saved.width() ? saved.contexts << 16 : 0)};
  }
};

}  // namespace rvz
