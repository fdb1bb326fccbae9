// The yardstick: PicoRV32 in the plainest Verilator loop, with memory that never
// waits, and nothing observed or checked.
//
// Usage: bare_loop CODE DATA CYCLES. Prints the seconds taken and the number of stores.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <vector>

#include "Vbare_picorv32.h"

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  constexpr uint32_t kWords = 1 << 20;
  std::vector<uint32_t> code(kWords), data(kWords);
  std::ifstream(argv[1], std::ios::binary).read(reinterpret_cast<char*>(code.data()), 4 * kWords);
  std::ifstream(argv[2], std::ios::binary).read(reinterpret_cast<char*>(data.data()), 4 * kWords);

  Vbare_picorv32 cpu;
  long stores = 0;
  const long cycles = std::atol(argv[3]);
  const auto start = std::chrono::steady_clock::now();
  for (long cycle = 0; cycle < cycles; ++cycle) {
    cpu.resetn = cycle > 8;
    cpu.mem_ready = cpu.mem_valid && !cpu.mem_ready;
    if (cpu.mem_ready && cpu.mem_addr >> 28 != 0xf) {
      uint32_t& word = (cpu.mem_addr >> 28 == 4 ? code : data)[cpu.mem_addr / 4 % kWords];
      cpu.mem_rdata = word;
      for (int lane = 0; cpu.mem_wstrb >> lane; ++lane) {
        uint32_t mask = (cpu.mem_wstrb >> lane & 1) * 0xffu << 8 * lane;
        word = (word & ~mask) | (cpu.mem_wdata & mask);
      }
      stores += cpu.mem_wstrb != 0;
    }
    cpu.clk = 0;
    cpu.eval();
    cpu.clk = 1;
    cpu.eval();
  }
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  std::printf("%f %ld\n", taken.count(), stores);
  return cpu.trap;
}
