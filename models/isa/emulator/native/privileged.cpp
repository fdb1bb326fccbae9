#include "privileged.h"

#include <bit>

namespace rvz {
namespace {

// Bits of mstatus.
constexpr u64 kSie = 1 << 1, kMie = 1 << 3, kSpie = 1 << 5, kMpie = 1 << 7, kSpp = 1 << 8,
              kMpp = 3 << 11, kMprv = 1 << 17, kSum = 1 << 18, kMxr = 1 << 19, kTvm = 1 << 20,
              kTsr = 1 << 22;
constexpr u64 kSupervisorStatus = kSie | kSpie | kSpp | kSum | kMxr;

// Bits of a page-table entry. Its permissions are those of `Permission`, one place up.
constexpr u64 kValid = 1, kUserPage = 1 << 4, kAccessed = 1 << 6, kDirty = 1 << 7;

constexpr u32 kMret = 0x30200073, kSret = 0x10200073, kSatp = 0x180, kLocked = 0x80;
constexpr u32 kPmpSettings = 0x3a0, kPmpAddresses = 0x3b0;

u32 fault(Permission need, u32 fetch, u32 load, u32 store) {
  return need == kExecute ? fetch : need == kRead ? load : store;
}

}  // namespace

u64 PrivilegedHart::trap(u32 cause, u64 pc, u64 value) {
  const bool stays_below = mode_ != kMachine && delegated_ >> cause & 1;
  if (stays_below) {
    status_ = (status_ & ~(kSie | kSpie | kSpp)) | (status_ & kSie) << 4 | mode_ << 8;
  } else {
    status_ = (status_ & ~(kMie | kMpie | kMpp)) | (status_ & kMie) << 4 | mode_ << 11;
  }
  mode_ = stays_below ? kSupervisor : kMachine;
  Level& level = stays_below ? supervisor_ : machine_;
  level.pc = pc, level.cause = cause, level.value = value;
  return level.vector & ~u64{3};
}

u64 PrivilegedHart::leave(Mode from) {
  if (from == kMachine) {
    mode_ = Mode{u32(status_ >> 11 & 3)};
    status_ = (status_ & ~(kMie | kMpp)) | (status_ & kMpie) >> 4 | kMpie;
  } else {
    mode_ = Mode{u32(status_ >> 8 & 1)};
    status_ = (status_ & ~(kSie | kSpp)) | (status_ & kSpie) >> 4 | kSpie;
  }
  if (mode_ != kMachine) status_ &= ~kMprv;
  return (from == kMachine ? machine_ : supervisor_).pc;
}

PrivilegedHart::Result PrivilegedHart::execute(u32 word, u64 operand, u64& result, u64& next_pc) {
  if (word >> 12 & 3) return access_csr(word, operand, result);
  const auto is_barred = [&](u64 trapped) {
    return !has_.supervisor || mode_ == kUser || (mode_ == kSupervisor && status_ & trapped);
  };
  if (is_fence(word)) return is_barred(kTvm) ? Result::kIllegal : Result::kDone;
  if (word != kMret && word != kSret) return Result::kUnknown;
  if (word == kMret ? mode_ != kMachine : is_barred(kTsr)) return Result::kIllegal;
  next_pc = leave(word == kMret ? kMachine : kSupervisor);
  return Result::kDone;
}

std::optional<PrivilegedHart::Field> PrivilegedHart::field(u32 number) {
  const u64 all = low_bits(xlen_);
  const bool is_of_machine = number >> 8 == 3;
  Level& level = is_of_machine ? machine_ : supervisor_;
  if (has_.pmp && number - kPmpAddresses < 16) {
    const u32 entry = number - kPmpAddresses;
    const bool is_locked = pmp_setting(entry) & kLocked ||
                           (entry < 15 && (pmp_setting(entry + 1) & 0x98) == (kLocked | 8));
    return Field{&pmp_addresses_[entry], all, is_locked ? 0 : all & low_bits(54)};
  }
  if ((number >> 8 != 1 || !has_.supervisor) && !is_of_machine) return {};
  const u64 lower = has_.supervisor ? kSupervisorStatus | kTvm | kTsr : 0;
  const u64 status = is_of_machine ? kMie | kMpie | kMpp | kMprv | lower : kSupervisorStatus;
  switch (number & 0xff) {
    case 0x00:
      return Field{&status_, status, status};
    case 0x04:  // the model takes no interrupt, and so needs no enables
      return Field{&ignored_, 0, 0};
    case 0x05:
      return Field{&level.vector, all, all & ~u64{2}};
    case 0x40:
      return Field{&level.scratch, all, all};
    case 0x41:
      return Field{&level.pc, all, all & ~u64{1}};
    case 0x42:
      return Field{&level.cause, all, all};
    case 0x43:
      return Field{&level.value, all, all};
  }
  if (!has_.supervisor) return {};
  if (number == 0x302) return Field{&delegated_, all, 0xb3ff};
  if (number == 0x303) return Field{&ignored_, 0, 0};
  if (number == kSatp) return Field{&space_, all, has_.paging ? all : 0};
  return {};
}

PrivilegedHart::Result PrivilegedHart::access_csr(u32 word, u64 operand, u64& result) {
  const u32 number = word >> 20, source = word >> 15 & 31, operation = word >> 12 & 3;
  const bool writes = operation == 1 || source;
  if ((number >> 8 & 3) > mode_ || (writes && number >> 10 == 3)) return Result::kIllegal;
  if (number == kSatp && mode_ == kSupervisor && status_ & kTvm) return Result::kIllegal;

  std::optional<Field> found = field(number);
  u32 shift = 0;
  if (const u32 index = number - kPmpSettings;
      has_.pmp && index < 4 && (xlen_ == 32 || index % 2 == 0)) {
    shift = index % 2 * 32;
    found = Field{&pmp_settings_[index / 2], low_bits(xlen_), 0};
    for (u32 byte = 0; byte < xlen_ / 8; ++byte)
      found->writable |= u64{pmp_setting(4 * index + byte) & kLocked ? 0u : 0x9fu} << 8 * byte;
  }
  if (!found) return Result::kUnknown;

  result = *found->bits >> shift & found->readable;
  if (word >> 14 & 1) operand = source;
  u64 value = operation == 1 ? operand : operation == 2 ? result | operand : result & ~operand;
  if (found->bits == &status_) {  // a mode that the core lacks is not written
    const u32 mode = value >> 11 & 3;
    if (mode == 2 || (mode == kSupervisor && !has_.supervisor)) found->writable &= ~kMpp;
  }
  if (number == kSatp && xlen_ == 64 && value >> 60 & 7) return Result::kUnknown;  // not Sv39
  *found->bits = (*found->bits & ~(found->writable << shift)) | (value & found->writable) << shift;
  return Result::kDone;
}

Mode PrivilegedHart::data_mode() const {
  return status_ & kMprv ? Mode{u32(status_ >> 11 & 3)} : mode_;
}

bool PrivilegedHart::is_data_mode_open() const { return status_ & kMprv && status_ & kMie; }

Translation PrivilegedHart::translate(Memory& memory, u64 address, u32 size, Permission need,
                                      bool commits) const {
  const Mode mode = need == kExecute ? mode_ : data_mode();
  Translation found{address};
  if (mode != kMachine && space_ >> (xlen_ - 1)) found = walk(memory, address, need, mode, commits);
  if (found.cause == kNoTrap && !is_allowed(found.physical, size, need, mode))
    found = {found.physical, fault(need, kFetchAccess, kLoadAccess, kStoreAccess), Denial::kPmp};
  return found;
}

// Sv32 or Sv39.
Translation PrivilegedHart::walk(Memory& memory, u64 address, Permission need, Mode mode,
                                 bool commits) const {
  const u32 size = xlen_ / 8, index_bits = xlen_ == 32 ? 10 : 9, page_bits = xlen_ == 32 ? 22 : 44;
  const u32 page_fault = fault(need, kFetchPage, kLoadPage, kStorePage);
  const u32 access_fault = fault(need, kFetchAccess, kLoadAccess, kStoreAccess);
  if (xlen_ == 64 && u64(signed_of(address, 39)) != address)
    return {address, page_fault, Denial::kUnmapped};

  u64 table = (space_ & low_bits(page_bits)) << 12;
  for (u32 level = xlen_ == 32 ? 2 : 3; level--;) {
    const u32 offset_bits = 12 + level * index_bits;
    const u64 at = table + size * (address >> offset_bits & low_bits(index_bits));
    u8* const bytes = memory.find(at, size, kRead);
    if (!bytes || !is_allowed(at, size, kRead, kSupervisor))
      return {address, access_fault, Denial::kPmp};
    u64 entry = 0;
    std::memcpy(&entry, bytes, size);
    table = (entry >> 10 & low_bits(page_bits)) << 12;
    u32 permissions = entry >> 1 & 7;
    const bool is_valid = entry & kValid && (permissions & 3) != kWrite && !(entry >> 54);
    if (is_valid && !permissions) continue;

    const u64 physical = table ? table | (address & low_bits(offset_bits)) : address;
    if (status_ & kMxr && permissions & kExecute) permissions |= kRead;
    const bool may_reach = entry & kUserPage ? mode == kUser || (status_ & kSum && need != kExecute)
                                             : mode == kSupervisor;
    if (!is_valid) return {physical, page_fault, Denial::kUnmapped};
    if (!may_reach) return {physical, page_fault, Denial::kMode};
    if (!(permissions & need)) return {physical, page_fault, Denial::kRights};
    if (table & low_bits(offset_bits)) return {physical, page_fault, Denial::kSuperpage};
    if (const u64 lacking = (kAccessed | (need == kWrite ? kDirty : 0)) & ~entry;
        lacking && has_.checks_pages) {
      if (!has_.updates_pages) return {physical, page_fault, Denial::kAccessedDirty};
      if (!is_allowed(at, size, kWrite, kSupervisor)) return {physical, access_fault, Denial::kPmp};
      if (commits) memory.will_write(at, size), *bytes |= lacking;
    }
    return {table | (address & low_bits(offset_bits))};
  }
  return {address, page_fault, Denial::kUnmapped};
}

// The first entry that matches any byte decides, and it must match all.
bool PrivilegedHart::is_allowed(u64 address, u32 size, Permission need, Mode mode) const {
  for (u32 entry = 0; entry < 16; ++entry) {
    const u32 setting = pmp_setting(entry), matching = setting >> 3 & 3;
    if (!matching) continue;
    const u64 own = pmp_addresses_[entry];
    u64 first = entry ? pmp_addresses_[entry - 1] << 2 : 0, end = own << 2;
    if (matching > 1) {
      const u64 bytes = matching == 2 ? 4 : u64{8} << std::countr_one(own);
      first = own << 2 & -bytes, end = first + bytes;
    }
    if (first >= end || address + size <= first || end <= address) continue;
    if (address < first || end < address + size) return false;
    return setting & need || (mode == kMachine && !(setting & kLocked));
  }
  return mode == kMachine || !has_.pmp;
}

}  // namespace rvz
