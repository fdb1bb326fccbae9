// What the paths of the abstract pass share: the program, the contract, and the caller's buffers.
#pragma once

#include <map>
#include <set>

#include "cells.h"
#include "model.h"

namespace rvz {

// The pass cannot vouch for some path.
struct GiveUp {};

// These follow `_Mark` in clearing.py.
enum Mark : u32 { kSuspect = 1, kNeedsAlignment = 2, kAborts = 4, kSequential = 8 };

using Registers = std::array<Placed, 32>;

// An instruction that some path has reached.
struct Site {
  Instruction instruction;
  u32 pc;
  bool shows_rs1 = false, shows_rs2 = false, shows_result = false;
  u32 marks = 0;
  Site* following = nullptr;

  // These two are for a branch.
  u64 way(bool taken) const { return taken ? instruction.plus_imm(pc) : pc + instruction.length; }
  bool may_go(const Registers& registers, bool taken) const {
    Placed a = registers[instruction.rs1], b = registers[instruction.rs2];
    return Arithmetic::assume(instruction, taken, a, b);
  }
};

// The bytes that an access may touch.
struct Reach {
  u64 first, end;
  bool is_proper;  // they lie in its buffer, or else in no buffer's room
};

class Subject {
 public:
  // `in` has the rooms that the buffers have, and the end of the memory that may lie behind one.
  Subject(Model& model, Contract rules, Reader in)
      : image(model.image()),
        linked(model.linked_memory()),
        contract(std::move(rules)),
        decoder(model.decoder()),
        cells(linked),
        starts(decoder.starts(image, linked)),
        rooms_(in.list<Span>()),
        behind_(in.word()) {
    std::ranges::sort(starts);
    for (const Rule& rule : contract.rules) offered_ |= 1 << u32(rule.instead);
    for (u32 pc : starts) {
      const Instruction* one = decoder.at(linked, pc);
      if (one && one->is_landing_pad()) pads_.push_back(pc);
      has_hints_or_traps |= !one || one->declassifies() || one->effect == Effect::kTrap;
    }
  }

  const Image& image;
  const Memory& linked;
  const Contract contract;
  Decoder& decoder;
  Cells cells;
  Arithmetic arithmetic;
  std::vector<u32> starts;
  std::vector<Span> buffers;
  std::unordered_map<u32, Site> sites;
  bool has_hints_or_traps = false;  // at which a wrong path does otherwise than the right one

  bool offers(Instead instead) const { return offered_ >> u32(instead) & 1; }

  bool is_code(u64 pc) const {
    return std::ranges::any_of(image.code, [&](const Span& span) { return span.contains(pc); });
  }

  // Null where there is no executable memory.
  Site* site(u64 pc) {
    if (const auto found = sites.find(pc); found != sites.end() && !(pc >> 32))
      return &found->second;
    const Instruction* instruction = decoder.at(linked, pc);
    if (!instruction) return nullptr;
    Site one{*instruction, u32(pc)};
    one.instruction.effect = contract.effect_of(*instruction);
    const Role role = instruction->is_hint() ? kHint : instruction->role();
    for (const Atom& atom : contract.atoms_of(role, instruction->index)) {
      one.shows_rs1 |= atom.source == Source::kRs1, one.shows_rs2 |= atom.source == Source::kRs2;
      one.shows_result |= atom.source == Source::kResult;
    }
    // Whatever the contract shows, the two executions must keep to one path and the same addresses.
    one.shows_rs1 |= instruction->is_access() || instruction->effect == Effect::kBranch ||
                     (instruction->effect == Effect::kJalr && !follows_calls(*instruction));
    one.shows_rs2 |= instruction->effect == Effect::kBranch;
    return &sites.emplace(pc, one).first->second;
  }

  Site* after(Site& one) {
    return one.following ? one.following : one.following = site(one.pc + one.instruction.length);
  }

  static Placed second(const Instruction& instruction, const Registers& registers) {
    return instruction.imm_is_second ? Placed::of(instruction.imm) : registers[instruction.rs2];
  }

  Placed address_of(const Instruction& instruction, const Registers& registers) {
    return arithmetic.add(registers[instruction.rs1], instruction.imm);
  }

  static bool shows_a_secret(const Site& one, const Registers& registers) {
    const Instruction& instruction = one.instruction;
    return (one.shows_rs1 && registers[instruction.rs1].secret) ||
           (one.shows_rs2 && registers[instruction.rs2].secret) ||
           (instruction.is_landing_pad() && instruction.imm && registers[kLabelRegister].secret);
  }

  // Behind a buffer there may be any data, and only before it the function's own frame.
  Reach reach(const Placed& address, u32 size) const {
    const Reach all{0, kEnd, false};
    const u64 first = std::min(address.lo, kEnd), end = std::min(address.hi, kEnd - size) + size;
    if (address.buffer() >= 0) {
      const Span& own = buffers[address.buffer()];
      if (first < own.address || (address.hi - own.address) >> 31) return all;
      return end <= u64{own.address} + own.size ? Reach{first, end, true}
                                                : Reach{0, behind_, false};
    }
    if (address.moves()) return all;
    const bool meets = std::ranges::any_of(rooms_, [&](const Span& room) {
      return first < u64{room.address} + room.size && room.address < end;
    });
    if (meets) return {0, std::max(end, behind_), false};
    return {first, end, address.hi <= kEnd - size};
  }

  bool is_aligned(const Placed& address, u32 size) const {
    return address.is_aligned(size) &&
           (size == 1 || address.buffer() < 0 || arithmetic.alignments[address.buffer()] >= size);
  }

  bool allows(const Reach& reach, u32 permission) const {
    return reach.is_proper && linked.find(reach.first, reach.end - reach.first, permission);
  }

  // The clock of the oldest store that a load may bypass.
  u64 horizon(u64 fenced, u64 clock) const {
    if (!offers(Instead::kStale)) return Cells::kNever;
    const bool has_aged = contract.stores_age() && clock > contract.window;
    return std::max(fenced, has_aged ? clock - contract.window : 0);
  }

  // The open calls are a number, which is 0 for none.
  u32 called(u32 calls, u32 site) {
    const auto [found, is_new] = numbers_.try_emplace({calls, site}, calls_.size());
    if (is_new) calls_.push_back({site, calls, calls_[calls].depth + 1});
    return found->second;
  }
  // So many that return nowhere.
  u32 any_calls(u32 depth) { return depth ? called(any_calls(depth - 1), 0) : 0; }
  u32 returned(u32 calls) const { return calls_[calls].outer; }
  u32 caller(u32 calls) const { return calls ? calls_[calls].site : image.exit; }
  u32 depth(u32 calls) const { return calls_[calls].depth; }

  bool follows_calls(const Instruction& one) const {
    return one.is_return() && contract.shadow_stack;
  }

  bool needs_a_pad(const Instruction& one) const {
    return one.expects_pad() && (image.cfi || contract.btb_targets == BtbTargets::kLandingPads);
  }
  const std::vector<u32>& may_land(const Instruction& one) const {
    return needs_a_pad(one) ? pads_ : starts;
  }

  // Where a jump may be guessed to go.
  std::vector<u32> guesses(const Site& site, u32 calls) const {
    const Instruction& jump = site.instruction;
    std::vector<u32> found;
    if (jump.is_return() && offers(Instead::kReturnTargets)) {
      found = contract.rsb_targets == RsbTargets::kAny ? starts : image.return_sites;
      if (contract.rsb_targets == RsbTargets::kCaller) found = {caller(calls)};
    } else if (jump.is_indirect() && offers(Instead::kJumpTargets)) {
      const bool has_pads = contract.btb_targets == BtbTargets::kLandingPads && jump.expects_pad();
      found = has_pads                                            ? pads_
              : contract.btb_targets == BtbTargets::kAddressTaken ? image.jump_targets
                                                                  : starts;
    }
    if (offers(Instead::kNext)) found.push_back(site.pc + jump.length);
    return found;
  }

 private:
  static constexpr u64 kEnd = u64{1} << 32;

  struct Call {
    u32 site = 0, outer = 0, depth = 0;
  };

  const std::vector<Span> rooms_;
  const u64 behind_;
  u32 offered_ = 0;
  std::vector<u32> pads_;
  std::vector<Call> calls_ = {{}};
  std::map<std::pair<u32, u32>, u32> numbers_;
};

}  // namespace rvz
