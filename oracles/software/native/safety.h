// Jasmin's two analyses, for a sequential abstract interpretation to carry along.
//
// Beside each sequential state stands a speculative one, which learns nothing from a branch, and in
// whose memory a store only adds values. A fence makes it the sequential one again. Its values show
// whether every access stays in its object, and their secrecy is the dependency analysis of
// Figure 7.
#pragma once

#include "store.h"

namespace rvz {

// These follow their namesakes in safety.py and abstract.py.
enum class Offence : u32 { kNone, kOutside, kAddress, kOutcome, kTarget, kOperand, kUnfollowed };
struct Bound {
  u32 pc, first, size;
};

// Where a `jalr` goes. Empty if that cannot be listed, as for an address above all memory.
inline std::vector<u32> targets_in(const Values& address) {
  std::vector<u32> targets;
  if (address.hi >> 32) return targets;
  for (u64 target : address.list()) targets.push_back(target & ~1u);
  return targets;
}

// An illegal one where there is no code.
inline const Instruction& instruction_at(Decoder& decoder, const Memory& memory, u32 pc) {
  static const Instruction none{.detail = kIllegalInstruction};
  const Instruction* found = decoder.at(memory, pc);
  return found ? *found : none;
}

// What a load may get besides the sequential memory's value.
class WriteBuffer {
 public:
  size_t size() const { return words_.size() + unknown_.size(); }

  void add(const Values& address, u32 size, const Values& value) {
    if (address.is_constant() && size == cell() && address.lo % size == 0) {
      return void(add_word(address.lo, value, Join::kPlain));
    }
    unknown_.add(address.lo, address.end(size));
    if (value.secret) secret_.add(address.lo, address.end(size));
  }

  // Returns whether it has anything for this load.
  bool add_to(Values& loaded, const Values& address, u32 size) const {
    const u64 end = address.end(size);
    const bool is_word = address.is_constant() && size == cell() && address.lo % size == 0;
    bool vague = unknown_.meets(address.lo, end), found = false;
    for (auto at = words_.lower_bound(cell_of(address.lo)); at != words_.end() && at->first < end;
         ++at) {
      loaded.join(at->second, Join::kPlain);
      found = true, vague |= !is_word;
    }
    if (vague) loaded.narrow_to({0, low_bits(8 * size)});
    loaded.secret |= secret_.meets(address.lo, end);
    return found || vague;
  }

  bool join(const WriteBuffer& other, Join how) {
    bool grew = unknown_.add(other.unknown_);
    for (const auto& [at, word] : other.words_) grew |= add_word(at, word, how);
    return secret_.add(other.secret_) || grew;
  }

 private:
  bool add_word(u64 address, const Values& value, Join how) {
    auto [at, is_new] = words_.try_emplace(address, value);
    return is_new || at->second.join(value, how);
  }

  std::map<u64, Values> words_;
  Ranges unknown_, secret_;
};

struct Speculative {
  std::array<Values, 32> registers;
  WriteBuffer buffer = {};
  std::vector<u32> calls = {};  // their return sites
  bool astray = false;          // some guess since the last fence may have been wrong

  bool join(const Speculative& other, Join how) {
    bool grew = buffer.join(other.buffer, how);
    for (u32 reg = 1; reg < 32; ++reg) grew |= registers[reg].join(other.registers[reg], how);
    return (other.astray && !std::exchange(astray, true)) || grew;
  }
};

class Safety {
 public:
  Safety(const Image& image, const Memory& linked, Decoder& decoder, u64 max_steps, Reader in)
      : image_(image), linked_(linked), decoder_(decoder), max_steps_(max_steps) {
    for (const Bound& bound : in.list<Bound>())
      bounds_[bound.pc].push_back({bound.first, bound.size});
  }

  Offence offence = Offence::kNone;
  u32 offender = 0;
  u64 steps = 0;

  bool fail(Offence what, u32 pc) {
    if (offence == Offence::kNone) offence = what, offender = pc;
    return false;
  }

  // All of an instruction but where it goes. Returns whether it is safe and exposes no secret.
  bool step(Speculative& state, const AbstractMemory& memory, const Instruction& instruction,
            u32 pc) {
    const Values &a = state.registers[instruction.rs1], imm = Values::of(instruction.imm);
    const Values& b = instruction.imm_is_second ? imm : state.registers[instruction.rs2];
    Values result = Values::of(pc + instruction.length);
    if (instruction.effect == Effect::kTrap && instruction.word && instruction.word != kUnimp &&
        instruction.detail == kIllegalInstruction)
      return fail(Offence::kUnfollowed, pc);
    if (instruction.effect == Effect::kAtomic) return fail(Offence::kUnfollowed, pc);
    if (instruction.effect == Effect::kBranch && (a.secret || b.secret))
      return fail(Offence::kOutcome, pc);
    if (instruction.is_indirect() && a.secret) return fail(Offence::kTarget, pc);
    if (instruction.effect == Effect::kCompute) {
      if (instruction.operation->divides && (a.secret || b.secret))
        return fail(Offence::kOperand, pc);
      result = compute(instruction, pc, a, b);
      if (instruction.declassifies() && !state.astray)
        state.registers[instruction.rs1].secret = false;
    } else if (instruction.effect == Effect::kLoad || instruction.effect == Effect::kStore) {
      const Values address = add(a, imm);
      const u32 size = instruction.detail;
      if (address.secret) return fail(Offence::kAddress, pc);
      if (!is_inside(address, size, pc)) return fail(Offence::kOutside, pc);
      if (instruction.effect == Effect::kStore) return state.buffer.add(address, size, b), true;
      result = memory.load(address, size, image_.misaligned_traps);
      state.astray |= state.buffer.add_to(result, address, size);
      if (!address.is_constant() || address.lo % size)
        result.join(Values::of(0), Join::kPlain);  // past a trap
      result = extended(instruction, result);
    }
    if (instruction.rd) state.registers[instruction.rd] = result;
    if (instruction.is_call()) state.calls.push_back(pc + instruction.length);
    if (instruction.is_return() && !state.calls.empty()) state.calls.pop_back();
    return true;
  }

  // Follows all that only a wrong path reaches, up to the fences. A place keeps its first few
  // states apart, since masks that depend on a loop's counter work only on constants.
  bool stray(u32 pc, const Speculative& start, const AbstractMemory& memory) {
    if (!is_code(pc) || decode(pc).effect == Effect::kFence) return true;  // mostly
    std::map<std::pair<u32, std::vector<u32>>, std::vector<Speculative>> seen;
    std::vector<Path> pending{{pc, start}};
    pending[0].state.astray = true;
    while (!pending.empty()) {
      Path path = std::move(pending.back());
      pending.pop_back();
      if (steps > max_steps_) return fail(Offence::kUnfollowed, path.pc);
      if (is_news(seen[{path.pc, path.state.calls}], path.state) && !follow(path, memory, pending))
        return false;
    }
    return true;
  }

  // Where a transfer may go, whatever the condition of a branch. Empty if that cannot be listed.
  std::vector<u32> ways(const Speculative& state, const Instruction& instruction, u32 pc) const {
    if (!instruction.is_transfer()) return {pc + instruction.length};
    if (instruction.is_return()) return {state.calls.empty() ? image_.exit : state.calls.back()};
    std::vector<u32> found{u32(pc + instruction.imm)};
    if (instruction.effect == Effect::kBranch) found.push_back(pc + instruction.length);
    if (instruction.effect == Effect::kJalr) {
      found = targets_in(add(state.registers[instruction.rs1], Values::of(instruction.imm)));
    }
    for (u32& target : found)
      target = decoder_.is_misaligned(target) ? pc + instruction.length : target;
    return found;
  }

 private:
  static constexpr u32 kUnimp = 0xc0001073;
  static constexpr size_t kMaxApart = 48, kMaxCalls = 32;

  struct Path {
    u32 pc;
    Speculative state;
  };

  // Beside the code there is only padding, which exposes nothing.
  bool is_code(u32 pc) const {
    return std::ranges::any_of(image_.code, [&](const Span& span) { return span.contains(pc); });
  }
  const Instruction& decode(u32 pc) { return instruction_at(decoder_, linked_, pc); }

  bool is_inside(const Values& address, u32 size, u32 pc) const {
    const auto own = bounds_.find(pc);
    const std::vector<Span>& spans = own == bounds_.end() ? bounds_.at(0) : own->second;
    auto fits = [&](u64 lo, u64 hi) {
      return std::ranges::any_of(spans, [&](const Span& span) {
        return span.address <= lo && !(hi >> 32) && hi + size <= u64{span.address} + span.size;
      });
    };
    if (!address.members) return fits(address.lo, address.hi);
    return std::ranges::all_of(*address.members, [&](u64 at) { return fits(at, at); });
  }

  // `state` may be widened.
  bool is_news(std::vector<Speculative>& known, Speculative& state) {
    steps += known.size() * (4 + state.buffer.size() / 8);
    for (Speculative other : known) {
      if (!other.join(state, Join::kPlain)) return false;
    }
    if (known.size() < kMaxApart) return known.push_back(state), true;
    known.back().join(state, Join::kWidening);
    return state = known.back(), true;
  }

  // To the next transfer.
  bool follow(Path& path, const AbstractMemory& memory, std::vector<Path>& pending) {
    for (u32 pc = path.pc; is_code(pc); pc += decode(pc).length, ++steps) {
      const Instruction instruction = decode(pc);
      if (instruction.effect == Effect::kFence) break;
      const std::vector<u32> targets = ways(path.state, instruction, pc);
      if (!step(path.state, memory, instruction, pc)) return false;
      if (!instruction.is_transfer()) continue;
      if (targets.empty() || path.state.calls.size() > kMaxCalls)
        return fail(Offence::kUnfollowed, pc);
      for (u32 target : targets) pending.push_back({target, path.state});
      break;
    }
    return true;
  }

  const Image& image_;
  const Memory& linked_;
  Decoder& decoder_;
  const u64 max_steps_;
  std::unordered_map<u32, std::vector<Span>> bounds_;  // by address; 0 is for any other
};

}  // namespace rvz
