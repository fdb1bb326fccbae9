// The yardstick for a large core: its wrapper in the plainest Verilator loop, with flat memory that
// answers in the next cycle, and nothing observed or checked. It is built as one of `dpi_sources`.
#include <cstring>

#include "../pins.h"

namespace {

using namespace rvz;

// Each sixteenth of the address space has this much memory, over and over.
constexpr u32 kPart = 1 << 20;

template <class Bus>
struct Port {
  bool answers = false;
  u8 word[64];

  void offer(Vdut& top) {
    set(Bus::ready(top), 1), set(Bus::rvalid(top), answers);
    if (auto* rdata = Bus::rdata(top)) std::memcpy(static_cast<void*>(rdata), word, sizeof *rdata);
  }

  // Returns whether it was a store. Those to devices are dropped, so that they read as zero.
  bool serve(Vdut& top, u8* memory, u32 io) {
    if (!(answers = get(Bus::valid(top)))) return false;
    constexpr u32 kBytes = sizeof *Bus::rdata(top);
    const u32 address = get(Bus::address(top)) & -kBytes;
    u8* bytes = memory + (address >> 28) * kPart + address % kPart;
    std::memcpy(word, bytes, kBytes);
    const u64 lanes = get(Bus::lanes(top));
    for (u32 lane = 0; lanes >> lane && address >> 28 != io >> 28; ++lane) {
      if (lanes >> lane & 1) bytes[lane] = reinterpret_cast<const u8*>(Bus::wdata(top))[lane];
    }
    return lanes;
  }
};

}  // namespace

// Returns the number of stores.
RVZ_EXPORT u64 bare_loop(u8* memory, u32 io, u64 cycles) {
  VerilatedContext context;
  context.threads(1);
  Vdut top(&context);
  Port<InstructionBus> instructions;
  Port<DataBus> data;
  Port<DeviceBus> devices;
  u64 stores = 0;
  for (u64 cycle = 0; cycle < cycles; ++cycle) {
    top.rst_ni = cycle == 0 || cycle > 32;
    instructions.offer(top), data.offer(top), devices.offer(top);
    top.clk_i = 0;
    top.eval();
    stores += instructions.serve(top, memory, io) + data.serve(top, memory, io);
    stores += devices.serve(top, memory, io);
    top.clk_i = 1;
    top.eval();
  }
  return stores;
}
