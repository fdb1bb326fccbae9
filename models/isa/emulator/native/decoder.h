// Decodes by the specification's table, which model.py hands over.
#pragma once

#include <array>
#include <bit>
#include <functional>
#include <utility>

#include "expression.h"
#include "libra.h"

namespace rvz {

// Both follow their namesakes in operations.py.
enum class Format : u32 { kR, kI, kShift, kS, kB, kU, kJ, kNone, kLevel, kCsr };
enum class Effect : u32 {
  kCompute,
  kLoad,
  kStore,
  kBranch,
  kJal,
  kJalr,
  kFence,
  kTrap,
  kLevelBranch,
  kLevelCall,
  kContext
};
enum Role : u32 { kPlain, kCall, kReturn, kSecret, kHint, kRoles };  // as in exposure.py

constexpr u32 kLabelRegister = 7;

struct Operation {
  u32 mask, match;
  Format format;
  Effect effect;
  u32 detail, is_signed, extension, on_unicorn, divides;
  Expression value;

  explicit Operation(Reader& in)
      : mask(in.word()),
        match(in.word()),
        format(Format{in.word()}),
        effect(Effect{in.word()}),
        detail(in.word()),
        is_signed(in.word()),
        extension(in.word()),
        on_unicorn(in.word()),
        divides(in.word()),
        value{in.list<Node>()} {}
};

struct Instruction {
  const Operation* operation = nullptr;  // null for an illegal word
  u32 word = 0;
  u32 index = ~u32{0};  // in the table; one past its end for a word that is not in it
  Effect effect = Effect::kTrap;
  u32 detail = 0, imm = 0;
  u8 rd = 0, rs1 = 0, rs2 = 0;  // x0 where the format has none
  bool imm_is_second = false;   // the immediate stands in for rs2

  bool is_transfer() const { return effect >= Effect::kBranch && effect <= Effect::kJalr; }
  bool is_call() const { return (effect == Effect::kJal || effect == Effect::kJalr) && links(rd); }
  bool opens_call() const { return is_call() || effect == Effect::kLevelCall; }
  bool is_return() const { return effect == Effect::kJalr && links(rs1) && !links(rd); }
  bool is_indirect() const { return effect == Effect::kJalr && !is_return(); }
  bool expects_pad() const {
    return effect == Effect::kJalr && !links(rs1) && rs1 != kLabelRegister;
  }
  bool is_hint() const { return effect == Effect::kCompute && !rd && !declassifies(); }

  Role role() const { return is_call() ? kCall : is_return() ? kReturn : kPlain; }
  Level level() const { return Level::of(imm, detail); }

  // The hints that hints.py and sempe.py describe.
  bool is_landing_pad() const { return (word & 0xfff) == 0x017; }
  bool declassifies() const { return (word & ~(31u << 15)) == 0x5ec03013; }
  bool aborts() const { return word == 0x00100073 || word == 0xc0001073; }  // ebreak, unimp
  bool is_secure_prefix() const { return word == 0x5e103013; }
  bool is_eosjmp() const { return word == 0x5e203013; }

  u32 value(u32 a, u32 b, u32 pc) const {
    return operation->value.evaluate<u32>({a, b, imm, pc}, std::identity{}, exactly);
  }
  bool is_taken(u32 a, u32 b) const { return value(a, b, 0); }

  // What a load gives when memory holds `raw`.
  u32 extend(u32 raw) const {
    u32 unused = 32 - 8 * detail;
    return operation->is_signed ? static_cast<int>(raw << unused) >> unused
                                : raw << unused >> unused;
  }

 private:
  static bool links(u32 reg) { return reg == 1 || reg == 5; }
};

constexpr u32 kIllegalInstruction = 2;

class Decoder {
 public:
  explicit Decoder(std::vector<Operation> table) : table_(std::move(table)) {}

  void enable(u32 extensions) {
    if (std::exchange(extensions_, extensions) != extensions) cache_.fill({});
  }

  const Instruction& operator()(u32 pc, u32 word) {
    Instruction& cached = cache_[pc / 4 % cache_.size()];
    if (cached.word != word || cached.index > table_.size()) cached = decode(word);
    return cached;
  }

 private:
  Instruction decode(u32 word) const {
    auto found = std::find_if(table_.begin(), table_.end(),
                              [&](const Operation& op) { return (word & op.mask) == op.match; });
    Instruction out;
    out.word = word;
    out.index = table_.size();
    out.detail = kIllegalInstruction;
    const Instruction illegal = out;
    if (found == table_.end() || !(extensions_ >> found->extension & 1)) return illegal;

    out.index = found - table_.begin();
    out.operation = &*found;
    out.effect = found->effect;
    out.detail = found->detail;
    // As `is_barrier` in program.py: a fence that orders less stops nothing.
    if (out.effect == Effect::kFence && (word >> 20 & 0xf33) != 0x033)
      out.effect = Effect::kCompute;
    auto bits = [&](int high, int low) { return word >> low & ((1u << (high - low + 1)) - 1); };
    u32 sign = static_cast<int>(word) >> 31;
    u8 rd = bits(11, 7), rs1 = bits(19, 15), rs2 = bits(24, 20);
    switch (found->format) {
      case Format::kR:
        out.rd = rd, out.rs1 = rs1, out.rs2 = rs2;
        break;
      case Format::kI:
      case Format::kShift:
        out.rd = rd, out.rs1 = rs1, out.imm_is_second = true;
        out.imm = found->format == Format::kShift ? rs2 : sign << 12 | bits(31, 20);
        break;
      case Format::kS:
        out.rs1 = rs1, out.rs2 = rs2;
        out.imm = sign << 12 | bits(31, 25) << 5 | rd;
        break;
      case Format::kCsr:
        out.rd = rd, out.rs1 = rs1;
        break;
      case Format::kB:
      case Format::kLevel:
        out.rs1 = rs1, out.rs2 = rs2;
        out.imm = sign << 12 | bits(7, 7) << 11 | bits(30, 25) << 5 | bits(11, 8) << 1;
        break;
      case Format::kU:
        out.rd = rd;
        out.imm = word & ~0xfffu;
        break;
      case Format::kJ:
        out.rd = rd;
        out.imm = sign << 20 | bits(19, 12) << 12 | bits(20, 20) << 11 | bits(30, 21) << 1;
        break;
      case Format::kNone:
        break;
    }
    return found->format == Format::kLevel && !out.level().is_valid() ? illegal : out;
  }

  std::vector<Operation> table_;
  std::array<Instruction, 2048> cache_;
  u32 extensions_ = 0;
};

}  // namespace rvz
