// Drives a Verilated design through the wrapper interface, following the markers that the stubs
// store.
//
// ports.h, written by the build, has a HAS_<port> macro for each port of the wrapper.
#pragma once

#include <bit>
#include <optional>
#include <utility>

#include "Vdut.h"
#include "Vdut__Syms.h"
#include "Vdut___024root.h"
#include "bus_memory.h"
#include "dumper.h"
#include "memory_port.h"
#include "ports.h"
#include "recorder.h"

namespace rvz {

// Offsets in the io region. These follow Marker in stubs.py.
enum Marker : u32 {
  kReady = 0x00,
  kStart = 0x04,
  kEnd = 0x08,
  kProbe = 0x0c,
  kProbed = 0x10,
  kTrapCause = 0x14,
  kTrapPc = 0x18,
  kRegisters = 0x80,
};

constexpr u32 kMaxFlushes = 8, kSquashCauses = 16, kEvents = 32;

// Packed by Environment.packed in environment.py.
struct Environment {
  u64 seed;
  u32 min_latency, max_latency, stalls;
  u32 flush_count, flushes[kMaxFlushes];  // ascending, in cycles after the start marker
};

struct RtlResult {
  u64 digests[kChannels];
  Outcome outcome;
  u64 cycles;  // from the start marker to the end marker
  u64 hung;
};

struct Counters {
  u64 cycles, active_channels;
  u64 squashes[kSquashCauses], events[kEvents];
};

class Testbench {
 public:
  Testbench(u32 channels, bool snapshots) : channels_(channels), snapshots_(snapshots) {}
  ~Testbench() { enter(); }

  void load(Image image) {
    image_ = std::move(image);
    memory_.load(image_);
    // The state after booting serves every image in which the design would read the same.
    if (!memory_.reads_as_logged()) boot_.reset();
  }

  // Runs each input from the same state: the one that `training` leaves behind.
  void run(const Environment& environment, const u8* training, u32 training_count, const u8* inputs,
           u32 count, u64 max_cycles, bool record, RtlResult* results) {
    const size_t size = image_.input_size;
    enter();
    bool alive = true;
    for (u32 i = 0; i < count; ++i) {
      if (i == 0 || !snapshots_) {
        alive = train(training, training_count, max_cycles);
        if (snapshots_ && count > 1) save(trained_);
      } else {
        restore(trained_);
      }
      environment_ = &environment;
      recorder_.start(channels_, record);
      result_ = {};
      result_.hung = !alive || !execute(inputs + i * size, max_cycles);
      dumper.close();
      result_.outcome.memory = memory_.digest();
      std::copy_n(recorder_.digests, kChannels, result_.digests);
      results[i] = result_;
    }
    counters.active_channels |= std::exchange(recorder_.active, 0);
  }

  const Memory& memory() const { return memory_; }
  const Recorder& recorder() const { return recorder_; }
  Counters counters{};
  Dumper dumper;

 private:
  enum class Phase { kQuiet, kProgram, kProbe };

  struct Buses {
    MemoryPort instruction, data;
    u64 cycle = 0;
  };

  // Verilator keeps all of a design's state in its symbol table, which a snapshot copies back
  // into the same object. The build turns snapshots off if that state points to the heap.
  struct Snapshot {
    std::vector<u8> design = std::vector<u8>(sizeof(Vdut__Syms));
    Buses buses;
  };

  // Verilator's runtime goes by the thread's context, which is the one made last and may be gone.
  void enter() {
    if (context_) Verilated::threadContextp(context_.get());
  }

  void save(Snapshot& snapshot) const {
    std::memcpy(snapshot.design.data(), static_cast<void*>(top_->rootp->vlSymsp),
                sizeof(Vdut__Syms));
    snapshot.buses = buses_;
  }

  void restore(const Snapshot& snapshot) {
    std::memcpy(static_cast<void*>(top_->rootp->vlSymsp), snapshot.design.data(),
                sizeof(Vdut__Syms));
    buses_ = snapshot.buses;
  }

  // Brings the design to its first ready marker.
  void boot() {
    constexpr u64 kResetCycles = 8, kBootCycles = 1'000'000;
    if (boot_) return restore(*boot_);

    top_.reset();
    context_ = std::make_unique<VerilatedContext>();
#if VM_TRACE
    context_->traceEverOn(true);
#endif
    top_ = std::make_unique<Vdut>(context_.get());
    buses_ = {};
    top_->rst_ni = 1;
    top_->eval();
    top_->rst_ni = 0;
    for (u64 i = 0; i < 2 * kResetCycles; ++i) {
      top_->clk_i = i % 2;
      top_->eval();
    }
    top_->rst_ni = 1;

    memory_.load(image_);
    environment_ = nullptr;
    memory_.start_log();
    bool booted = run_until_ready(kBootCycles) && !halted_;
    memory_.stop_log();
    if (!booted) {
      throw std::runtime_error("it did not reach the first marker after reset");
    }
    if (snapshots_) save(boot_.emplace());
  }

  bool train(const u8* inputs, u32 count, u64 max_cycles) {
    boot();
    environment_ = nullptr;
    for (u32 i = 0; i < count; ++i) {
      if (!execute(inputs + size_t{i} * image_.input_size, max_cycles)) return false;
      if (halted_) boot();  // only a reset revives it, and that forgets the training
    }
    return true;
  }

  bool execute(const u8* input, u64 max_cycles) {
    memory_.reset(input);
    const u64 first = buses_.cycle;
    const bool ended = run_until_ready(max_cycles);
    counters.cycles += buses_.cycle - first;  // not booting, which each worker does for itself
    return ended;
  }

  bool run_until_ready(u64 max_cycles) {
    const u64 first = buses_.cycle;
    phase_ = Phase::kQuiet;
    buses_.instruction.relax();
    buses_.data.relax();
    for (done_ = halted_ = false; !done_ && buses_.cycle - first < max_cycles;) tick();
    return done_;
  }

  void tick() {
    Vdut& top = *top_;
    const u64 cycle = ++buses_.cycle, elapsed = cycle - phase_start_;

#ifdef HAS_ibus_rid_i
    const Response* fetched = buses_.instruction.deliver(cycle, true);
    if (fetched) top.ibus_rid_i = fetched->id;
#else
    const Response* fetched = buses_.instruction.deliver(cycle, false);
#endif
#ifdef HAS_dbus_rid_i
    const Response* loaded = buses_.data.deliver(cycle, true);
    if (loaded) top.dbus_rid_i = loaded->id;
#else
    const Response* loaded = buses_.data.deliver(cycle, false);
#endif
    static_assert(sizeof top.ibus_rdata_i <= kMaxTransfer &&
                  sizeof top.dbus_rdata_i <= kMaxTransfer);
    top.ibus_rvalid_i = fetched != nullptr;
    top.dbus_rvalid_i = loaded != nullptr;
    if (fetched)
      std::memcpy(static_cast<void*>(&top.ibus_rdata_i), fetched->data, sizeof top.ibus_rdata_i);
    if (loaded)
      std::memcpy(static_cast<void*>(&top.dbus_rdata_i), loaded->data, sizeof top.dbus_rdata_i);
    top.ibus_ready_i = buses_.instruction.ready(elapsed);
    top.dbus_ready_i = buses_.data.ready(elapsed);
#ifdef HAS_flush_i
    top.flush_i = phase_ == Phase::kProgram && next_flush_ < environment_->flush_count &&
                  environment_->flushes[next_flush_] <= elapsed;
#ifdef HAS_switch_i
    top.switch_i = top.flush_i && environment_->flushes[next_flush_] % 2;
#endif
    next_flush_ += top.flush_i;
#endif

    top.clk_i = 0;
    top.eval();

    const bool in_program = phase_ == Phase::kProgram;
    if (in_program) observe(elapsed), dumper.dump(top, elapsed);
    if (top.ibus_valid_o) serve_fetch(cycle, elapsed);
    if (top.dbus_valid_o) serve_data(cycle, elapsed);
#ifdef HAS_halted_o
    if (top.halted_o) {
      if (phase_ == Phase::kProgram) recorder_.see(kTiming, result_.cycles = elapsed, 0);
      result_.outcome.trap = kHalted;
      done_ = halted_ = true;
    }
#endif

    top.clk_i = 1;
    top.eval();
    if (in_program) dumper.dump(top, elapsed);
  }

  void observe([[maybe_unused]] u64 elapsed) {
#ifdef HAS_retire_o
    if (top_->retire_o) recorder_.see(kTiming, elapsed, top_->retire_o);
#endif
#ifdef HAS_cache_o
    recorder_.sample(kCache, elapsed, top_->cache_o, last_cache_);
#endif
#ifdef HAS_predictor_o
    recorder_.sample(kPredictor, elapsed, top_->predictor_o, last_predictor_);
#endif
#ifdef HAS_ports_o
    recorder_.sample(kPorts, elapsed, top_->ports_o, last_ports_);
#endif
#ifdef HAS_events_o
    for (u32 events = top_->events_o; events; events &= events - 1) {
      ++counters.events[std::countr_zero(events)];
    }
#endif
#ifdef HAS_squash_cause_o
    if (u32 cause = top_->squash_cause_o % kSquashCauses) {
      ++counters.squashes[cause];
#ifdef HAS_squash_transient_o
      recorder_.note(kSquash, elapsed, cause, top_->squash_transient_o);
#else
      recorder_.note(kSquash, elapsed, cause, 1);
#endif
    }
#endif
  }

  void serve_fetch(u64 cycle, u64 elapsed) {
    u32 size = 2, id = 0;
#ifdef HAS_ibus_size_o
    size = top_->ibus_size_o;
#endif
#ifdef HAS_ibus_id_o
    id = top_->ibus_id_o;
#endif
    const u32 address = top_->ibus_addr_o;
    if (phase_ == Phase::kProgram) recorder_.see(kBus, elapsed, address, 1 << 8 | size);
    if (!top_->ibus_ready_i) return;
    memory_.read(address, size, kExecute, buses_.instruction.accept(cycle, id).data);
  }

  void serve_data(u64 cycle, u64 elapsed) {
    u32 size = 2, id = 0;
#ifdef HAS_dbus_size_o
    size = top_->dbus_size_o;
#endif
#ifdef HAS_dbus_id_o
    id = top_->dbus_id_o;
#endif
    const u32 address = top_->dbus_addr_o, lanes = top_->dbus_wstrb_o;
    if (phase_ != Phase::kQuiet) {
      recorder_.see(phase_ == Phase::kProbe ? kCache : kBus, elapsed, address, lanes << 4 | size);
    }
    if (!top_->dbus_ready_i) return;

    const u32 io_offset = address - image_.io.bus_address;
    if (lanes && io_offset < image_.io.size) mark(io_offset, top_->dbus_wdata_o, cycle);
    Response& response = buses_.data.accept(cycle, id);
    if (!lanes) return memory_.read(address, size, kRead, response.data);
    std::memset(response.data, 0, kMaxTransfer);
    memory_.write(address, lanes, top_->dbus_wdata_o);
  }

  void mark(u32 offset, u32 value, u64 cycle) {
    if (offset == kReady) done_ = true;
    if (!environment_) return;  // booting or training

    if (offset == kStart) {
      const Environment& e = *environment_;
      buses_.instruction.shape(scramble(e.seed), e.min_latency, e.max_latency, e.stalls);
      buses_.data.shape(scramble(~e.seed), e.min_latency, e.max_latency, e.stalls);
      next_flush_ = 0;
      phase_ = Phase::kProgram;
      phase_start_ = cycle;
    } else if (offset == kEnd) {
      result_.cycles = cycle - phase_start_;
      buses_.instruction.relax();
      buses_.data.relax();
      phase_ = Phase::kQuiet;
    } else if (offset == kProbe) {
      phase_ = Phase::kProbe;
      phase_start_ = cycle;
    } else if (offset == kProbed) {
      phase_ = Phase::kQuiet;
    } else if (offset == kTrapCause) {
      result_.outcome.trap = value;
    } else if (offset == kTrapPc) {
      result_.outcome.trap_pc = value;
    } else if (offset - kRegisters < 4 * 32) {
      result_.outcome.registers[(offset - kRegisters) / 4] = value;
    }
  }

  const u32 channels_;
  const bool snapshots_;
  Image image_;
  BusMemory memory_;

  std::unique_ptr<VerilatedContext> context_;
  std::unique_ptr<Vdut> top_;
  Buses buses_;
  std::optional<Snapshot> boot_;
  Snapshot trained_;

  const Environment* environment_ = nullptr;
  Phase phase_ = Phase::kQuiet;
  u64 phase_start_ = 0;
  u32 next_flush_ = 0;
  bool done_ = false, halted_ = false;
  Recorder recorder_;
  RtlResult result_{};
#ifdef HAS_cache_o
  std::remove_reference_t<decltype(Vdut::cache_o)> last_cache_{};
#endif
#ifdef HAS_predictor_o
  std::remove_reference_t<decltype(Vdut::predictor_o)> last_predictor_{};
#endif
#ifdef HAS_ports_o
  std::remove_reference_t<decltype(Vdut::ports_o)> last_ports_{};
#endif
};

}  // namespace rvz
