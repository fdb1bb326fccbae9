// Unicorn, reduced to what the model needs: run guest memory, with one hook before each
// instruction.
#pragma once

#include <unicorn/unicorn.h>

#include "image.h"

namespace rvz {

class Engine {
 public:
  Engine(const Memory& memory, u32 xlen, uc_cb_hookcode_t hook, void* context) {
    uc_engine* uc = nullptr;
    check(uc_open(UC_ARCH_RISCV, xlen == 64 ? UC_MODE_RISCV64 : UC_MODE_RISCV32, &uc));
    uc_.reset(uc);
    // The default of 1 GiB fills up as programs come and go.
    check(uc_ctl_set_tcg_buffer_size(uc, 16u << 20));
    for (const Memory::Bank& bank : memory.banks()) {
      u32 permissions = bank.executable ? UC_PROT_ALL : UC_PROT_READ | UC_PROT_WRITE;
      check(uc_mem_map_ptr(uc, bank.address, bank.size, permissions, bank.bytes()));
    }
    // With a second hook or an instruction count, some illegal words trap before the hook fires.
    uc_hook handle;
    check(uc_hook_add(uc, &handle, UC_HOOK_CODE, reinterpret_cast<void*>(hook), context, 1, 0));
  }

  // Unicorn does not notice writes from outside, and would run its old translations.
  void forget(Span code) {
    check(uc_ctl_remove_cache(uc_.get(), u64{code.address}, u64{code.address} + code.size));
  }

  // Runs until the hook calls stop(). The end address is odd, so it is never reached.
  void run(u32 pc) { check(uc_emu_start(uc_.get(), pc, 1, 0, 0)); }
  void stop() { uc_emu_stop(uc_.get()); }
  // In RV32, Unicorn reads and writes the low half of each of these values.
  void jump(u64 pc) { uc_reg_write(uc_.get(), UC_RISCV_REG_PC, &pc); }
  void write(u32 reg, u64 value) { uc_reg_write(uc_.get(), UC_RISCV_REG_X0 + reg, &value); }

  u64 read(u32 reg) {
    u64 value = 0;
    uc_reg_read(uc_.get(), UC_RISCV_REG_X0 + reg, &value);
    return value;
  }

 private:
  static void check(uc_err error) {
    if (error != UC_ERR_OK) throw std::runtime_error(std::string("Unicorn: ") + uc_strerror(error));
  }

  std::unique_ptr<uc_engine, decltype(&uc_close)> uc_{nullptr, uc_close};
};

}  // namespace rvz
