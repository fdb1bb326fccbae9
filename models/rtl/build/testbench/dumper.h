// Writes some cycles of a run as VCD. Without Verilator's --trace it does nothing, at no cost.
#pragma once

#include "Vdut.h"
#include "image.h"
#if VM_TRACE
#include "verilated_vcd_c.h"
#endif

namespace rvz {

struct Dumper {
  std::string file;
  u64 first = 0, last = 0;
  bool is_from_reset = false;  // cycles count from there, and not from the start marker

#if VM_TRACE
  // Cycle n is at time 2n before its rising edge, and 2n + 1 after it.
  void dump(Vdut& top, u64 cycle) {
    if (file.empty() || cycle < first || cycle > last) return;
    if (!vcd_) {
      top.trace((vcd_ = std::make_unique<VerilatedVcdC>()).get(), 99);
      vcd_->open(file.c_str());
    }
    vcd_->dump(2 * cycle + top.clk_i);
  }

  void close() { vcd_.reset(); }

 private:
  std::unique_ptr<VerilatedVcdC> vcd_;
#else
  void dump(Vdut&, u64) {}
  void close() {}
#endif
};

}  // namespace rvz
