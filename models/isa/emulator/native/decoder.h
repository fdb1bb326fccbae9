// Decodes by the specification's table, which model.py hands over.
#pragma once

#include <array>
#include <bit>
#include <functional>
#include <utility>

#include "expression.h"
#include "libra.h"
#include "privileged.h"

namespace rvz {

// Both follow their namesakes in operations.py.
enum class Format : u32 {
  kR,
  kI,
  kShift,
  kS,
  kB,
  kU,
  kJ,
  kNone,
  kLevel,
  kCsr,
  kUnary,
  kSelect,
  kAtomic,
  kDestination
};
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
  kContext,
  kAtomic
};
enum Role : u32 { kPlain, kCall, kReturn, kSecret, kHint, kRoles };  // as in exposure.py

constexpr u32 kLabelRegister = 7;

struct Operation {
  u32 mask, match;
  Format format;
  Effect effect;
  u32 detail, is_signed, is_present, on_unicorn, divides, is_open;
  Expression value;

  explicit Operation(Reader& in)
      : mask(in.word()),
        match(in.word()),
        format(Format{in.word()}),
        effect(Effect{in.word()}),
        detail(in.word()),
        is_signed(in.word()),
        is_present(in.word()),
        on_unicorn(in.word()),
        divides(in.word()),
        is_open(in.word()),
        value{in.list<Node>()} {}
};

// A compressed form of an operation. See Short in operations.py.
struct Short {
  struct Field {
    u32 base, shift, mask;
    u8 of(u32 half) const { return base + (half >> shift & mask); }
  };

  u32 mask, match, nonzero, index, is_signed;
  Field rd, rs1, rs2;
  u32 bits[11];  // each is one more than it is there

  u64 immediate(u32 half) const {
    u64 value = 0;
    for (u32 at = 0; at < 11; ++at) value |= u64{half >> (at + 2) & 1} << bits[at] >> 1;
    return is_signed ? signed_of(value, bits[10]) : value;
  }
};

struct Instruction {
  const Operation* operation = nullptr;  // null for an illegal word
  u32 word = 0;
  u32 index = ~u32{0};  // in the table; one past its end for a word that is not in it
  Effect effect = Effect::kTrap;
  u32 detail = 0;
  u64 imm = 0;
  u8 length = 4, xlen = 32;
  u8 rd = 0, rs1 = 0, rs2 = 0;  // x0 where the format has none
  bool imm_is_second = false;   // the immediate stands in for rs2

  bool is_transfer() const { return effect >= Effect::kBranch && effect <= Effect::kJalr; }
  bool is_access() const { return effect == Effect::kLoad || writes(); }
  bool writes() const { return effect == Effect::kStore || effect == Effect::kAtomic; }
  bool is_atomic() const { return operation && operation->format == Format::kAtomic; }
  bool is_call() const { return (effect == Effect::kJal || effect == Effect::kJalr) && links(rd); }
  bool opens_call() const { return is_call() || effect == Effect::kLevelCall; }
  bool is_return() const { return effect == Effect::kJalr && links(rs1) && !links(rd); }
  bool is_indirect() const { return effect == Effect::kJalr && !is_return(); }
  bool expects_pad() const {
    return effect == Effect::kJalr && !links(rs1) && rs1 != kLabelRegister;
  }
  bool is_privileged() const { return !operation && (word & 0x7f) == 0x73; }
  bool is_hint() const { return effect == Effect::kCompute && !rd && !declassifies(); }

  Role role() const { return is_call() ? kCall : is_return() ? kReturn : kPlain; }
  Level level() const { return Level::of(imm, detail); }

  // The hints that hints.py and sempe.py describe.
  bool is_landing_pad() const { return (word & 0xfff) == 0x017; }
  bool declassifies() const { return (word & ~(31u << 15)) == 0x5ec03013; }
  bool aborts() const {  // ebreak and unimp, or their compressed forms
    return word == 0x00100073 || word == 0xc0001073 || (length == 2 && (word == 0x9002 || !word));
  }
  bool is_secure_prefix() const { return word == 0x5e103013; }
  bool is_eosjmp() const { return word == 0x5e203013; }

  u64 value(u64 a, u64 b, u64 pc) const {
    const auto apply = [&](auto... arguments) { return exactly(xlen, arguments...); };
    return operation->value.evaluate<u64>({a, b, imm, pc}, std::identity{}, apply);
  }
  bool is_taken(u64 a, u64 b) const { return value(a, b, 0); }
  u64 plus_imm(u64 base) const { return (base + imm) & low_bits(xlen); }

  // What a load gives when memory holds `raw`.
  u64 extend(u64 raw) const {
    return operation->is_signed ? signed_of(raw, 8 * detail) & low_bits(xlen)
                                : raw & low_bits(8 * detail);
  }

 private:
  static bool links(u32 reg) { return reg == 1 || reg == 5; }
};

class Decoder {
 public:
  Decoder() = default;
  explicit Decoder(Reader in) : xlen_(in.word()), cache_(2048) {
    for (u32 n = in.word(); n > 0; --n) table_.emplace_back(in);
    shorts_ = in.list<Short>();
  }

  bool is_misaligned(u64 pc) const { return pc & (shorts_.empty() ? 3 : 1); }

  // Null where there is no executable memory. It is valid until the next call.
  const Instruction* at(const Memory& memory, u64 pc) {
    u32 word = 0;
    if (const u8* code = memory.find(pc, 4, kExecute)) {
      word = Reader(code).word();
    } else if (code = memory.find(pc, 2, kExecute); code && is_short(*code)) {
      std::memcpy(&word, code, 2);
    } else {
      return nullptr;
    }
    if (is_short(word)) word &= 0xffff;
    Instruction& cached = cache_[pc / (shorts_.empty() ? 4 : 2) % 2048];
    if (cached.word != word || cached.index > table_.size()) cached = decode(word);
    return &cached;
  }

  // The address of each instruction in the code.
  std::vector<u32> starts(const Image& image, const Memory& memory) const {
    std::vector<u32> found;
    for (const Span& span : image.code) {
      for (u32 pc = span.address; span.contains(pc); pc += is_short(*memory.at(pc)) ? 2 : 4)
        found.push_back(pc);
    }
    return found;
  }

 private:
  bool is_short(u32 word) const { return (word & 3) != 3 && !shorts_.empty(); }

  Instruction decode(u32 word) const {
    Instruction illegal{.word = word, .index = u32(table_.size()), .detail = kIllegalInstruction};
    illegal.length = is_short(word) ? 2 : 4, illegal.xlen = xlen_;
    const auto form = std::ranges::find_if(shorts_, [&](const Short& one) {
      return (word & one.mask) == one.match && (word & one.nonzero || !one.nonzero);
    });
    const auto found = form != shorts_.end()
                           ? table_.begin() + form->index
                           : std::ranges::find_if(table_, [&](const Operation& op) {
                               return (word & op.mask) == op.match && op.is_present;
                             });
    if (found == table_.end()) return illegal;

    Instruction out = illegal;
    out.index = found - table_.begin();
    out.operation = &*found;
    out.effect = found->effect;
    out.detail = found->detail;
    out.imm_is_second = found->format == Format::kI || found->format == Format::kShift;
    // As `is_barrier` in program.py: a fence that orders less stops nothing.
    if (out.effect == Effect::kFence && (word >> 20 & 0xf33) != 0x033)
      out.effect = Effect::kCompute;
    if (form == shorts_.end()) {
      read_operands(out);
    } else {
      out.rd = form->rd.of(word), out.rs1 = form->rs1.of(word), out.rs2 = form->rs2.of(word);
      out.imm = form->immediate(word) << (found->format == Format::kU ? 12 : 0);
    }
    out.imm &= low_bits(xlen_);
    if (found->format == Format::kShift && out.imm >= (out.detail ? out.detail : xlen_))
      return illegal;
    return found->format == Format::kLevel && !out.level().is_valid() ? illegal : out;
  }

  static void read_operands(Instruction& out) {
    const u32 word = out.word;
    auto bits = [&](int high, int low) { return word >> low & ((1u << (high - low + 1)) - 1); };
    const u64 sign = signed_of(word, 32) >> 31;
    u8 rd = bits(11, 7), rs1 = bits(19, 15), rs2 = bits(24, 20);
    switch (out.operation->format) {
      case Format::kSelect:
        out.imm = bits(31, 30);
        [[fallthrough]];
      case Format::kR:
      case Format::kAtomic:
        out.rd = rd, out.rs1 = rs1, out.rs2 = rs2;
        break;
      case Format::kI:
        out.rd = rd, out.rs1 = rs1, out.imm = sign << 12 | bits(31, 20);
        break;
      case Format::kShift:
        out.rd = rd, out.rs1 = rs1, out.imm = (word & ~out.operation->mask) >> 20;
        break;
      case Format::kS:
        out.rs1 = rs1, out.rs2 = rs2;
        out.imm = sign << 12 | bits(31, 25) << 5 | rd;
        break;
      case Format::kCsr:
      case Format::kUnary:
      case Format::kDestination:
        out.rd = rd, out.rs1 = rs1;
        break;
      case Format::kB:
      case Format::kLevel:
        out.rs1 = rs1, out.rs2 = rs2;
        out.imm = sign << 12 | bits(7, 7) << 11 | bits(30, 25) << 5 | bits(11, 8) << 1;
        break;
      case Format::kU:
        out.rd = rd;
        out.imm = sign << 32 | (word & ~0xfffu);
        break;
      case Format::kJ:
        out.rd = rd;
        out.imm = sign << 20 | bits(19, 12) << 12 | bits(20, 20) << 11 | bits(30, 21) << 1;
        break;
      case Format::kNone:
        break;
    }
  }

  u32 xlen_ = 32;
  std::vector<Operation> table_;
  std::vector<Short> shorts_;
  std::vector<Instruction> cache_;
};

}  // namespace rvz
