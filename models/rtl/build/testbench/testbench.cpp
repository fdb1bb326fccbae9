// The C interface that simulator.py calls. A function that can fail returns a message, or else
// null.
#include "testbench.h"

#include <cstdarg>

#include "print.h"

using namespace rvz;

namespace {

[[noreturn]] void stop(const char* path, int line, const std::string& what) {
  const std::string file = path && *path ? path : "simulator";
  const std::string name = file.substr(file.find_last_of('/') + 1);
  throw Stopped(name + ":" + std::to_string(line) + ": " + what + "\n" + Containment::printed);
}

}  // namespace

#undef VL_FOPEN_NN
#undef VL_FOPEN_MCD_N
IData VL_FOPEN_NN(const std::string& name, const std::string& mode);
IData VL_FOPEN_MCD_N(const std::string& name);

// A core's own log would overwrite a file in the user's folder, from every worker at once.
IData rvz_open(const std::string& name, const std::string& mode) {
  return VL_FOPEN_NN(mode == "r" || mode == "rb" ? name : "/dev/null", mode);
}

IData rvz_open_channel(const std::string&) { return VL_FOPEN_MCD_N("/dev/null"); }

// A campaign repeats what the RTL prints for ever, so only some is shown, from after reset.
int rvz_print(const char* format, ...) {
  constexpr int kShown = 50;
  static int count = 0;
  char text[1024];
  va_list arguments;
  va_start(arguments, format);
  const int length = std::vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  Containment::printed = text;
  const bool is_reported = std::strstr(text, "%Error") || std::strstr(text, "%Fatal");
  if (is_reported || !Containment::is_running || count > kShown) return length;
  std::fputs(count++ < kShown ? text : "(The design prints more, which is not shown.)\n", stderr);
  return length;
}

// Verilator's own versions of these end the process.
void vl_finish(const char* file, int line, const char*) { stop(file, line, "$finish"); }
void vl_stop(const char* file, int line, const char*) {
  if (!Containment::ignores_stops) stop(file, line, "$stop, $fatal or a failed assertion");
}
void vl_fatal(const char* file, int line, const char*, const char* what) { stop(file, line, what); }

RVZ_EXPORT Testbench* rvz_sim_new(const Options* options) { return new Testbench(*options); }

RVZ_EXPORT const char* rvz_sim_stop(Testbench* bench) { return bench->stop.c_str(); }

RVZ_EXPORT void rvz_sim_free(Testbench* bench) { delete bench; }

RVZ_EXPORT const char* rvz_sim_load(Testbench* bench, const u8* image) {
  return guarded([&] { bench->load(Image(Reader(image))); });
}

RVZ_EXPORT const char* rvz_sim_run(Testbench* bench, const u8* packed_environment,
                                   const u8* training, u32 training_count, const u8* inputs,
                                   u32 count, u64 max_cycles, u32 record, Ending ending,
                                   RtlResult* results) {
  Environment environment;
  std::memcpy(&environment, packed_environment, sizeof environment);
  return guarded([&] {
    bench->run(environment, training, training_count, inputs, count, max_cycles, record, ending,
               results);
  });
}

RVZ_EXPORT void rvz_sim_dump_to(Testbench* bench, const char* file, u64 first, u64 last) {
  bench->dumper.file = file;
  bench->dumper.first = first;
  bench->dumper.last = last;
}

RVZ_EXPORT void rvz_sim_log_from_reset(Testbench* bench) {
  bench->dumper.is_from_reset = true;
  bench->transfers.emplace();
}

RVZ_EXPORT void rvz_sim_transfers(Testbench* bench, List* transfers) {
  bench->dumper.close();  // booting may have failed
  *transfers = List::of(*bench->transfers);
}

// The events and the changed memory of the last run.
RVZ_EXPORT void rvz_sim_details(Testbench* bench, List* events, List* changes) {
  static thread_local std::vector<Memory::Word> words;
  words = bench->memory().changes();
  *events = List::of(bench->recorder().events());
  *changes = List::of(words);
}

RVZ_EXPORT void rvz_sim_tape(Testbench* bench) { bench->tapes = true; }

RVZ_EXPORT void rvz_sim_tapes(Testbench* bench, Tapes* tapes) { *tapes = bench->taper.tapes(); }

RVZ_EXPORT void rvz_sim_measure(Testbench* bench) { bench->measures = true; }

RVZ_EXPORT void rvz_sim_take_coverage(Testbench* bench, u8* map) { bench->coverage.take(map); }

RVZ_EXPORT void rvz_sim_take_counters(Testbench* bench, Counters* counters) {
  *counters = std::exchange(bench->counters, {});
}
