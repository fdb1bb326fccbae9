// Drives a Verilated design through the wrapper interface, following the markers that the stubs
// store.
#pragma once

#include <bit>
#include <numeric>
#include <optional>
#include <utility>

#include "bus_memory.h"
#include "coverage.h"
#include "dumper.h"
#include "evictor.h"
#include "instance.h"
#include "interrupts.h"
#include "line_list.h"
#include "memory_port.h"
#include "recorder.h"
#include "stillness.h"
#include "taper.h"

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
  kInterrupted = 0x1c,
  kEvicting = 0x40,
  kProbing = 0x48,
  kRegisters = 0x80,
};

constexpr u32 kSquashCauses = 16, kEvents = 32;

// Packed by Environment.packed in environment.py.
struct Environment {
  u64 seed;
  u32 min_latency, max_latency, stalls;
  Cycles flushes, interrupts;
};

struct RtlResult {
  u64 digests[kChannels];
  Outcome outcome;
  u64 cycles;  // from the start marker to the end marker
  u64 hung;    // or was stopped
};

// A word on a bus. Keep in step with `Transfer` in simulator.py.
struct Transfer {
  u32 cycle, address, fetches, lanes, word;
};

struct Counters {
  u64 cycles, idle, interrupts, active_channels;
  u64 squashes[kSquashCauses], events[kEvents];
};

// How much of the stubs a run goes through after its program. This follows `Ending` in
// simulator.py.
enum Ending : u32 { kWhole, kListed, kUnflushed };

struct Options {
  u32 channels, snapshots, reset_cycles, random_state, gentle, bus_options[3];
};

class Testbench {
 public:
  explicit Testbench(const Options& options) : options_(options) {}

  void load(Image image) {
    image_ = std::move(image);
    memory_.load(image_);
    training_.reset();
    // The state after booting serves every image in which the design would read the same.
    if (memory_.reads_as_logged()) return;
    memory_.clear_log();
    for (PowerUp& one : power_ups_) one.booted.reset();
  }

  // Runs each input from the same state: the one that `training` leaves behind. Once a run has
  // been stopped, those after it count as stopped too.
  void run(const Environment& environment, const u8* training, u32 training_count, const u8* inputs,
           u32 count, u64 max_cycles, bool record, Ending ending, RtlResult* results) {
    ending_ = ending;
    bool alive = true;
    stop.clear();
    stillness_.forget();
    power_up_ = options_.random_state ? environment.seed % kPowerUps : 0;
    Training wanted{power_up_, {training, training + size_t{training_count} * image_.input_size}};
    for (u32 i = 0; i < count; ++i) {
      if (training_ == wanted && !tapes) {
        restore(trained_);
      } else if (alive) {
        training_.reset();
        alive = train(training, training_count, max_cycles);
        if (alive && options_.snapshots) save(trained_), training_ = wanted;
      }
      environment_ = &environment;
      recorder_.start(options_.channels, record);
      result_ = {};
      if (measures) coverage.start(i);
      if (taper) taper.note_input(image_, memory_);
      result_.hung = !alive || !execute(inputs + size_t{i} * image_.input_size, max_cycles);
      if (measures) coverage.finish();
      dumper.close();
      result_.outcome.memory = memory_.digest();
      std::copy_n(recorder_.digests, kChannels, result_.digests);
      results[i] = result_;
    }
    measures = tapes = false;
    taper.stop();
    counters.active_channels |= std::exchange(recorder_.active, 0);
  }

  const Memory& memory() const { return memory_; }
  const Recorder& recorder() const { return recorder_; }
  Counters counters{};
  Dumper dumper;
  std::optional<std::vector<Transfer>> transfers;  // since reset, if they are wanted
  Coverage coverage;
  bool measures = false;  // the next call's coverage
  Taper taper;
  bool tapes = false;  // the next call's one run, which must start from zeros
  std::string stop;    // why the last call's design was stopped, if it was

 private:
  enum class Phase { kQuiet, kBoot, kProgram, kProbe };
  static constexpr u32 kPowerUps = 8, kSettlingRounds = 8;
  static constexpr u64 kBootCycles = 1'000'000, kDeadlockCycles = 1024;

  struct Buses {
    MemoryPort instruction, data, device;
    u64 cycle = 0;
    Evictor evictor;
  };

  struct Snapshot {
    std::vector<u8> design;
    Buses buses;
  };

  struct Training {
    u32 power_up;
    std::vector<u8> inputs;
    bool operator==(const Training&) const = default;
  };

  struct PowerUp {
    std::optional<Instance> instance;
    std::optional<Snapshot> booted;
  };

  void save(Snapshot& snapshot) const {
    power_ups_[power_up_].instance->save(snapshot.design);
    snapshot.buses = buses_;
  }

  void restore(Snapshot& snapshot) {
    Instance& instance = *power_ups_[power_up_].instance;
    top_ = &instance.enter();
    instance.restore(snapshot.design);
    buses_ = snapshot.buses;
  }

  // Brings the design to its first ready marker. If that fails, the events are its requests.
  void boot() {
    PowerUp& own = power_ups_[power_up_];
    own.booted ? restore(*own.booted) : power_up(own);
    tapes ? taper.start_runs() : taper.stop();
  }

  void power_up(PowerUp& own) {
    // Random bits would hardly ever leave a counter empty or full.
    const auto fill = !options_.random_state || power_up_ == kPowerUps - 2 ? Instance::kZeros
                      : power_up_ == kPowerUps - 1                         ? Instance::kOnes
                                                                           : Instance::kRandom;
    dumper.close();
    if (transfers) transfers->clear();
    top_ = &own.instance.emplace(fill, power_up_ + 1).enter();
    buses_ = {};
    memory_.load(image_);
    environment_ = nullptr;
    result_ = {};
    recorder_.start(0, true);
    memory_.log(true);
    Containment::run([&] {
      own.instance->reset(options_.reset_cycles, options_.bus_options);
      fill == Instance::kZeros ? taper.start_boot(*top_, options_.reset_cycles) : taper.stop();
      run_until_ready(Phase::kBoot, kBootCycles);
    });
    memory_.log(false);
    if (!done_ || halted_) throw Stopped(halted_ ? "boot: halted" : "boot: lost");
    if (options_.snapshots) save(own.booted.emplace());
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
    if (!stop.empty()) return false;
    memory_.reset(input);
    listed_.start(image_, memory_);
    const u64 first = buses_.cycle;
    try {
      Containment::run([&] { run_until_ready(Phase::kQuiet, max_cycles); });
    } catch (const Stopped& stopped) {
      stop = stopped.what();
    }
    counters.cycles += buses_.cycle - first;  // not booting, which each worker does for itself
    return done_ && stop.empty();
  }

  void run_until_ready(Phase phase, u64 max_cycles) {
    last_cycle_ = buses_.cycle + max_cycles;
    relax();
    phase_ = phase;
    stillness_.interrupt();
    u64 next_look = buses_.cycle + kDeadlockCycles;
    for (done_ = halted_ = false; !done_ && buses_.cycle < last_cycle_;) {
      tick();
      if (buses_.cycle < next_look || !options_.snapshots) continue;
      if (is_deadlocked()) buses_.cycle = last_cycle_;
      next_look = buses_.cycle + kDeadlockCycles;
    }
  }

  // Whether a whole period of the stalls passes in which nothing is asked, due, seen or changed.
  // Runs from reset do not rely on that, and wait for their limit.
  bool is_deadlocked() {
    const auto is_waiting = [&] {
      const bool flushes = phase_ == Phase::kProgram && Pins::flush(*top_) &&
                           next_flush_ < environment_->flushes.count;
      return !done_ && !flushes && !interrupts_.is_due() && !get(InstructionBus::valid(*top_)) &&
             !get(DataBus::valid(*top_)) && !get(DeviceBus::valid(*top_)) &&
             !get(Pins::retire(*top_)) && next_due() == ~u64{0};
    };
    if (!is_waiting()) return false;
    const Instance& instance = *power_ups_[power_up_].instance;
    std::vector<u8> before;
    instance.save(before);
    for (u32 n = 0; n < MemoryPort::kPeriod && is_waiting() && buses_.cycle < last_cycle_; ++n)
      tick();
    return is_waiting() && instance.is_in(before);
  }

  u64 next_due() const {
    const u64 due = std::min(buses_.instruction.next_due(), buses_.data.next_due());
    return DeviceBus::valid(*top_) ? std::min(due, buses_.device.next_due()) : due;
  }

  // Outside the measured part of a run, memory is fast. A bus that cannot wait is always so.
  void relax() {
    pace<InstructionBus>(buses_.instruction, kEnd);
    pace<DataBus>(buses_.data, kEnd);
    pace<DeviceBus>(buses_.device, kEnd);  // and it stays so
    phase_ = Phase::kQuiet;
    interrupts_.stop();
  }

  // The start marker slows memory down, and the end marker ends that.
  template <class Bus>
  void pace(MemoryPort& port, u32 marker) const {
    const bool waits = Bus::ready(*top_), sooner = is_instant<Bus>(*top_);
    if (marker == kEnd) port.relax(waits || !sooner);
    if (marker != kStart || !waits) return;
    const Environment& e = *environment_;
    const u64 seed = scramble(Bus::kFetches ? e.seed : ~e.seed);
    const u32 most = options_.gentle ? e.min_latency : e.max_latency;
    port.shape(seed, e.min_latency - sooner, most - sooner, options_.gentle ? 0 : e.stalls);
  }

  void tick() {
    Vdut& top = *top_;
    const u64 cycle = ++buses_.cycle, elapsed = cycle - phase_start_;
    const bool in_program = phase_ == Phase::kProgram;
    const auto dump = [&] {
      if (in_program || dumper.is_from_reset)
        dumper.dump(top, dumper.is_from_reset ? cycle : elapsed);
    };
    Containment::note_cycle();

    offer<InstructionBus>(buses_.instruction, cycle, elapsed);
    offer<DataBus>(buses_.data, cycle, elapsed);
    offer<DeviceBus>(buses_.device, cycle, elapsed);
    if (Pins::evict(top)) buses_.evictor.offer(top);
    interrupts_.offer(top, elapsed);
    if (auto* flush = Pins::flush(top)) {
      *flush = in_program && next_flush_ < environment_->flushes.count &&
               environment_->flushes.at[next_flush_] <= elapsed;
      set(Pins::context_switch(top), *flush && environment_->flushes.at[next_flush_] % 2);
      next_flush_ += *flush;
    }

    top.clk_i = 0;
    evaluate(top);

    const auto [fetched, accessed] = settle(cycle);
    if (taper)
      taper.take(top, in_program ? Tape::kMeasured : Tape::kQuiet, phase_ != Phase::kQuiet);
    serve<InstructionBus>(buses_.instruction, cycle, elapsed, fetched);
    serve<DataBus>(buses_.data, cycle, elapsed, accessed);
    serve<DeviceBus>(buses_.device, cycle, elapsed, false);
    if (Pins::evict(top)) buses_.evictor.collect(top);
    if (in_program) observe(elapsed);
    dump();
    if (get(Pins::halted(top))) {
      if (phase_ == Phase::kProgram) recorder_.see(kTiming, result_.cycles = elapsed, 0);
      result_.outcome.trap = kHalted;
      read_registers(Pins::registers(top));
      done_ = halted_ = true;
    }

    if (in_program && options_.snapshots && !taper) pass_idle_cycles(elapsed);

    top.clk_i = 1;
    evaluate(top);
    dump();
  }

  // A still design stays so until a response or a flush. Runs from reset do not rely on that, and
  // so check it.
  void pass_idle_cycles(u64 elapsed) {
    Vdut& top = *top_;
    const u64 cycle = buses_.cycle;
    if (is_busy<InstructionBus>(buses_.instruction) || is_busy<DataBus>(buses_.data) ||
        is_busy<DeviceBus>(buses_.device) || get(Pins::retire(top)) ||
        get(Pins::squash_cause(top)) || get(Pins::flush(top)) || done_ ||
        !stillness_.wants(cycle)) {
      return;
    }
    u64 end = next_due();
    if (end > last_cycle_ || end <= cycle + 1) return;
    if (Pins::flush(top) && next_flush_ < environment_->flushes.count) {
      end = std::min(end, phase_start_ + environment_->flushes.at[next_flush_]);
    }
    end = std::min(end, phase_start_ + interrupts_.next());
    stillness_.look(*power_ups_[power_up_].instance, top, cycle, readiness(elapsed));
    if (!stillness_.holds_for(readiness(elapsed))) return;

    u64 idle = 0;
    while (cycle + idle + 1 < end && stillness_.holds_for(readiness(elapsed + idle + 1))) ++idle;
    count_events(idle);
    stillness_.pass(idle);
    buses_.cycle += idle, counters.idle += idle;
  }

  u32 readiness(u64 elapsed) const {
    return 2 * buses_.instruction.ready(elapsed) + buses_.data.ready(elapsed);
  }

  // The `stalls` input is part of the state.
  template <class Bus>
  bool is_busy(const MemoryPort& port) const {
    return get(Bus::valid(*top_)) || get(Bus::rvalid(*top_)) ||
           (Bus::stalls(*top_) && port.ever_stalls());
  }

  // A core that halts cannot store its registers, so they are known only if the wrapper has them.
  template <class Port>
  void read_registers(const Port* port) {
    const u32 size = image_.word_bytes();
    result_.outcome.open = !port || sizeof *port != 32 * size;
    for (u32 reg = 1; reg < 32 && !result_.outcome.open; ++reg)
      std::memcpy(result_.outcome.registers + reg, reinterpret_cast<const u8*>(port) + reg * size,
                  size);
  }

  void count_events(u64 cycles) {
    for (u32 events = get(Pins::events(*top_)); events; events &= events - 1) {
      counters.events[std::countr_zero(events)] += cycles;
    }
  }

  void observe(u64 elapsed) {
    Vdut& top = *top_;
    if (const u64 retired = get(Pins::retire(top))) recorder_.see(kTiming, elapsed, retired);
    recorder_.sample(kCache, elapsed, Pins::cache(top));
    recorder_.sample(kPredictor, elapsed, Pins::predictor(top));
    recorder_.sample(kPorts, elapsed, Pins::ports(top));
    recorder_.sample(kTlb, elapsed, Pins::tlb(top));
    count_events(1);
    if (const u32 cause = get(Pins::squash_cause(top)) % kSquashCauses) {
      ++counters.squashes[cause];
      const u32 transient = get(Pins::squash_transient(top), 1);
      recorder_.note(kSquash, elapsed, cause, transient);
      coverage.note_squash(2 * cause + transient);
    }
    if (coverage.is_watching) {
      const u64 seen = std::accumulate(recorder_.digests, recorder_.digests + kChannels, elapsed);
      coverage.sample(power_ups_[power_up_].instance->bytes(), seen);
    }
  }

  template <class Bus>
  void offer(MemoryPort& port, u64 cycle, u64 elapsed) {
    Vdut& top = *top_;
    if (!Bus::valid(top)) return;
    const Response* const response = port.deliver(cycle, Bus::rid(top) != nullptr);
    respond<Bus>(response);
    if (taper) taper.note_delivery<Bus>(top, response, false);
    set(Bus::ready(top), port.ready(elapsed));
    set(Bus::stalls(top), port.more_stalls(elapsed));
  }

  template <class Bus>
  void respond(const Response* response) {
    Vdut& top = *top_;
    if (auto* rdata = Bus::rdata(top); rdata && get(Bus::rvalid(top))) {
      std::memset(static_cast<void*>(rdata), 0xa5, sizeof *rdata);  // it held for that cycle only
    }
    set(Bus::rvalid(top), response != nullptr);
    set(Bus::error(top), response && response->fails);
    if (auto* rdata = Bus::rdata(top); rdata && response) {
      static_assert(sizeof *rdata <= kMaxTransfer);
      std::memcpy(static_cast<void*>(rdata), response->data, sizeof *rdata);
      set(Bus::rid(top), response->id);
    }
  }

  // A response in the cycle of its request may change the other bus's request. So such responses
  // are shown until the requests stand still, and only then is any accepted. Returns, for each
  // bus, whether its request has been answered.
  std::pair<bool, bool> settle(u64 cycle) {
    Vdut& top = *top_;
    const bool may_fetch = is_instant<InstructionBus>(top) && !get(InstructionBus::rvalid(top));
    const bool may_access = is_instant<DataBus>(top) && !get(DataBus::rvalid(top));
    if (!may_fetch && !may_access) return {};
    std::optional<Response> fetched, accessed;
    for (u32 round = 0; round < kSettlingRounds; ++round) {
      if (may_fetch) foresee<InstructionBus>(buses_.instruction, cycle, fetched);
      if (!may_access || !foresee<DataBus>(buses_.data, cycle, accessed) || !may_fetch)
        return {fetched.has_value(), accessed.has_value()};
    }
    throw Stopped("stuck: the two buses' requests and responses form a combinational loop");
  }

  // Shows the response that the present request would get in this cycle. Returns whether that is
  // another than `shown`.
  template <class Bus>
  bool foresee(const MemoryPort& port, u64 cycle, std::optional<Response>& shown) {
    Vdut& top = *top_;
    std::optional<Response> due;
    if (get(Bus::valid(top)) && get(Bus::ready(top), 1)) {
      const u32 address = get(Bus::address(top));
      const u64 lanes = get(Bus::lanes(top));
      MemoryPort trial = port;
      if (lanes && environment_) {
        for (const u32 marker : {kStart, kEnd}) {
          if (is_marking<Bus>(marker)) pace<Bus>(trial, marker);
        }
      }
      trial.accept(cycle, get(Bus::id(top)), false);
      if (trial.deliver(cycle, Bus::rid(top) != nullptr)) {
        due = Response{cycle, u32(get(Bus::id(top))), {}, memory_.fails(address)};
        const u32 access = Bus::kFetches || get(Bus::fetch(top)) ? kExecute : kRead;
        if (!lanes) read(address, get(Bus::size(top), 2), access, due->data);
      }
    }
    if (due == shown) return false;
    shown = due;
    respond<Bus>(due ? &*due : nullptr);
    evaluate(top);
    return true;
  }

  // Whether the present request writes this marker.
  template <class Bus>
  bool is_marking(u32 marker) const {
    const auto* wdata = Bus::wdata(*top_);
    const u32 at = image_.io.bus_address + marker - (get(Bus::address(*top_)) & -sizeof *wdata);
    if (!wdata || at >= sizeof *wdata || !(get(Bus::lanes(*top_)) >> at & 15)) return false;
    return counts(Reader(reinterpret_cast<const u8*>(wdata) + at).word());
  }

  // The stubs store the io region's address as a marker's value.
  bool counts(u32 value) const { return value || !image_.io.address; }

  template <class Bus>
  void serve(MemoryPort& port, u64 cycle, u64 elapsed, bool is_answered) {
    Vdut& top = *top_;
    if (!get(Bus::valid(top))) return;
    const u32 address = get(Bus::address(top)), size = get(Bus::size(top), 2);
    const u64 lanes = get(Bus::lanes(top));
    const bool fetches = Bus::kFetches || get(Bus::fetch(top));
    const u32 detail = get(Bus::attributes(top)) << 12 | fetches << 8 | size;
    const bool accepted = get(Bus::ready(top), 1);
    const bool fails = memory_.fails(address);
    auto response = [&] { return &port.accept(cycle, get(Bus::id(top)), fails); };

    if (!lanes) {
      show(address, detail, fetches, elapsed);
      if (accepted) {
        Response* const made = response();
        u8* const data = made->data;
        if (taper && !(fetches && memory_.is_writable(address)))
          made->move = taper.note_read(address, BusMemory::transfer(size));
        read(address, size, fetches ? kExecute : kRead, data);
        for (u32 bytes = BusMemory::transfer(size), at = 0; transfers && at < bytes; at += 4)
          log({u32(cycle), (address & -bytes) + at, fetches, 0, Reader(data + at).word()});
      }
    } else if (auto* wdata = Bus::wdata(top)) {
      constexpr u32 kBytes = sizeof *wdata;
      const bool is_shown = phase_ != Phase::kQuiet;  // a marker among its words may change that
      for (u32 at = 0; at < kBytes; at += 4) {
        const u32 own = lanes >> at & 15, where = kBytes > 4 ? (address & -kBytes) + at : address;
        if (own && is_shown) show(where, detail | own << 4, false, elapsed);
        if (!own || !accepted) continue;
        const u32 word = Reader(reinterpret_cast<const u8*>(wdata) + at).word();
        log({u32(cycle), where & ~3u, 0, own, word});
        const u32 io_offset = where - image_.io.bus_address;
        if (io_offset < image_.io.size) mark(io_offset, word, cycle);
        if (!fails) memory_.write(where, own, word);
        if (taper && !fails && memory_.is_writable(where))
          taper.note_write(top, wdata, at, where & ~3u, own);
      }
      if (accepted)
        std::memset(response()->data, 0, kMaxTransfer);  // with the latency that it has marked
    }
    const Response* const answer =
        is_answered ? port.deliver(cycle, Bus::rid(top) != nullptr) : nullptr;
    if (taper) taper.note_delivery<Bus>(top, answer, true);
  }

  // Some cores store by reading a whole bus word and writing it back. That must change nothing
  // else, so what has been reported reads back, and a marker counts only if it is not zero.
  void read(u32 address, u32 log_size, u32 permission, u8* out) {
    memory_.read(address, log_size, permission, out);
    if (is_brief() && permission == kRead) {
      const u32 size = BusMemory::transfer(log_size);
      listed_.note(image_, address);
      listed_.show(address & -size, size, out);
    }
    if (Pins::evict(*top_) && memory_.is_writable(address)) {
      buses_.evictor.note(address & -image_.line_bytes);
    } else if (Pins::evict(*top_) && address == image_.io.bus_address + kEvicting) {
      *out = buses_.evictor.start();
      done_ |= !*out && is_brief();
    }
    const u32 size = BusMemory::transfer(log_size),
              first = (address & -size) - image_.io.bus_address;
    for (u32 at = 0; first < image_.io.size && at < size; at += 4) {
      if (const void* word = report(first + at)) std::memcpy(out + at, word, 4);
      const u32 wanted = is_brief() ? listed_.bytes() : environment_ != nullptr;
      if (first + at == kProbing) std::memcpy(out + at, &wanted, 4);
    }
  }

  // Where the word at this offset in the io region is kept, if it is part of a run's result.
  void* report(u32 offset) {
    Outcome& outcome = result_.outcome;
    const u32 at = offset - kRegisters, size = image_.word_bytes();
    if (at < 32 * size) return reinterpret_cast<u8*>(outcome.registers + at / size) + at % size;
    return offset == kTrapCause ? &outcome.trap : offset == kTrapPc ? &outcome.trap_pc : nullptr;
  }

  void log(const Transfer& transfer) {
    if (transfers && transfers->size() < 1 << 18) transfers->push_back(transfer);
  }

  void show(u32 address, u32 detail, bool fetches, u64 elapsed) {
    if (phase_ == Phase::kProgram) {
      recorder_.see(kBus, elapsed, address, detail);
    } else if (phase_ == Phase::kProbe && !fetches) {
      recorder_.see(kCache, elapsed, address, detail);
    } else if (phase_ == Phase::kBoot && recorder_.events().size() < 1 << 14) {
      recorder_.note(kBus, buses_.cycle, address, detail);
    }
  }

  bool is_brief() const { return environment_ && ending_ != kWhole; }

  // Without waiting for the stub to ask. The lines of the registers' first values may stay,
  // because the next run starts from a snapshot or from reset.
  void evict_early() {
    if (is_brief() && !image_.wipes) {
      const u32 first = memory_.on_bus(image_.inputs[0].address);
      buses_.evictor.spare(first, (first + image_.inputs[0].size) & -image_.line_bytes);
    }
    buses_.evictor.start();
  }

  void mark(u32 offset, u32 value, u64 cycle) {
    if (offset == kTrapPc && value && phase_ == Phase::kBoot)
      throw Stopped("boot: " + std::to_string(value));
    if (void* word = report(offset); word && environment_) std::memcpy(word, &value, 4);
    if (!counts(value)) return;
    if (offset == kReady) done_ = true;
    if (offset == kEnd && !environment_) evict_early();
    if (!environment_) return;  // booting or training

    if (offset == kStart) {
      pace<InstructionBus>(buses_.instruction, kStart);
      pace<DataBus>(buses_.data, kStart);
      next_flush_ = 0;
      interrupts_.start(environment_->interrupts);
      phase_ = Phase::kProgram;
      phase_start_ = cycle;
    } else if (offset == kEnd) {
      result_.cycles = cycle - phase_start_;
      relax();
    } else if (offset == kInterrupted) {
      interrupts_.acknowledge();
      counters.interrupts += phase_ == Phase::kProgram;
    } else if (offset == kProbe) {
      phase_ = Phase::kProbe;
      phase_start_ = cycle;
      if (is_brief()) {
        for (const u32 line : listed_.publish()) recorder_.see(kCache, 0, line);
      }
    } else if (offset == kProbed) {
      phase_ = Phase::kQuiet;
      done_ = ending_ == kUnflushed;  // the next run starts from a snapshot or from reset
      if (is_brief()) evict_early();
    }
  }

  const Options options_;
  Image image_;
  BusMemory memory_;

  PowerUp power_ups_[kPowerUps];
  u32 power_up_ = 0;
  Vdut* top_ = nullptr;
  Buses buses_;
  Snapshot trained_;
  std::optional<Training> training_;  // that left `trained_` behind

  const Environment* environment_ = nullptr;
  Ending ending_ = kWhole;
  Phase phase_ = Phase::kQuiet;
  u64 phase_start_ = 0, last_cycle_ = 0;
  Stillness stillness_;
  LineList listed_;
  Interrupts interrupts_;
  u32 next_flush_ = 0;
  bool done_ = false, halted_ = false;
  Recorder recorder_;
  RtlResult result_{};
};

}  // namespace rvz
