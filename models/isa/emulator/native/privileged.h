// The privileged architecture: modes, trap registers, the PMP and paging. Unicorn delivers no trap,
// so all of this is ours. There is no TLB: see `Model::access_privileged` for what that leaves
// open.
#pragma once

#include <array>
#include <optional>

#include "image.h"

namespace rvz {

enum Cause : u32 {
  kFetchMisaligned = 0,
  kFetchAccess = 1,
  kIllegalInstruction = 2,
  kBreakpoint = 3,
  kLoadMisaligned = 4,
  kLoadAccess = 5,
  kStoreMisaligned = 6,
  kStoreAccess = 7,
  kUserCall = 8,  // and one more for each step up in mode
  kMachineCall = 11,
  kFetchPage = 12,
  kLoadPage = 13,
  kStorePage = 15,
  kSoftwareCheck = 18,
};

enum Mode : u32 { kUser = 0, kSupervisor = 1, kMachine = 3 };

// Why an access traps. See Denial in model.py.
enum class Denial : u32 {
  kNone,
  kUnmapped,
  kMode,
  kRights,
  kSuperpage,
  kAccessedDirty,
  kPmp,
  kMprv,
  kMisaligned,
  kBusError,
};

struct Translation {
  u64 physical;  // if the access is denied, as far as the walk came
  u32 cause = kNoTrap;
  Denial why = Denial::kNone;
};

class PrivilegedHart {
 public:
  enum class Result { kDone, kIllegal, kUnknown };

  PrivilegedHart() = default;
  PrivilegedHart(const Privileges& privileges, u32 xlen) : has_(privileges), xlen_(xlen) {}

  Mode mode() const { return mode_; }
  Mode data_mode() const;          // whose rights loads and stores have
  bool is_data_mode_open() const;  // an interrupt's return could have changed it

  // Returns the handler's address.
  u64 trap(u32 cause, u64 pc, u64 value);

  // An instruction of the SYSTEM opcode, but `ecall` and `ebreak`. `operand` is rs1's value.
  Result execute(u32 word, u64 operand, u64& result, u64& next_pc);
  static bool is_fence(u32 word) { return (word & 0xfe007fff) == 0x12000073; }

  // With `commits`, it sets the page's A and D bits, if this machine does.
  Translation translate(Memory& memory, u64 address, u32 size, Permission need, bool commits) const;
  bool is_allowed(u64 address, u32 size, Permission need, Mode mode) const;  // by the PMP

 private:
  struct Level {
    u64 vector = 0, scratch = 0, pc = 0, cause = 0, value = 0;
  };

  struct Field {
    u64* bits;
    u64 readable, writable;
  };

  std::optional<Field> field(u32 number);
  Result access_csr(u32 word, u64 operand, u64& result);
  u64 leave(Mode from);
  Translation walk(Memory& memory, u64 address, Permission need, Mode mode, bool commits) const;
  u32 pmp_setting(u32 entry) const { return pmp_settings_[entry / 8] >> entry % 8 * 8 & 0xff; }

  Privileges has_{};
  u32 xlen_ = 32;
  Mode mode_ = kMachine;
  u64 status_ = 0, delegated_ = 0, space_ = 0, ignored_ = 0;
  Level machine_, supervisor_;
  std::array<u64, 2> pmp_settings_{};
  std::array<u64, 16> pmp_addresses_{};
};

}  // namespace rvz
