// Turns whatever ends a simulation into an exception: $finish, $stop, a crash, or an endless loop.
#pragma once

#include <dlfcn.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>
#include <unwind.h>

#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <string>
#include <utility>

#include "image.h"

namespace rvz {

// The message is a place, such as "core.sv:12" or "stuck", then ": ", and then what happened.
struct Stopped : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Containment {
 public:
  static inline thread_local std::string printed;  // by the RTL, last
  static inline thread_local bool is_running = false, ignores_stops = false;

  static void note_cycle() { progress_ = 1; }

  template <class Body>
  static void run(Body body) {
    if (const pid_t own = getpid(); own != timed_) {  // a fork keeps handlers, but no timer
      if (!std::exchange(timed_, own)) install();
      const itimerval timer = {{kPatienceSeconds, 0}, {kPatienceSeconds, 0}};
      setitimer(ITIMER_VIRTUAL, &timer, nullptr);
    }
    struct Disarm {
      ~Disarm() { escape_ = nullptr; }
    } disarm;
    printed.clear();
    is_running = true, ignores_stops = false;
    sigjmp_buf here;
    if (const int number = sigsetjmp(here, 0)) {
      escape_ = nullptr, is_unwinding_ = false;
      die_if_heap_is_locked();
      throw Stopped(number == SIGVTALRM
                        ? "stuck: the simulator does not finish one cycle, as in an endless loop"
                        : std::string("crash: the simulator crashed: ") + strsignal(number) +
                              trail());
    }
    progress_ = 1;
    escape_ = &here;
    body();
  }

 private:
  static constexpr int kPatienceSeconds = 5;  // of the processor's time

  // The crash's callers in this library, each as " @" and its offset there.
  static std::string trail() {
    std::string text;
    Dl_info own, found;
    dladdr(frames_, &own);
    for (u32 n = 0; n < depth_; ++n) {
      if (dladdr(frames_[n], &found) && found.dli_fbase == own.dli_fbase)
        text += " @" + std::to_string(frames_[n] - static_cast<char*>(own.dli_fbase));
    }
    return text;
  }

  // A broken stack may fault again, and then the frames so far are all.
  static void note_frames() {
    if (std::exchange(is_unwinding_, true)) return;
    const auto note = [](_Unwind_Context* frame, void*) {
      int is_exact = 0;  // as where a signal came, and not after a call
      char* const at = reinterpret_cast<char*>(_Unwind_GetIPInfo(frame, &is_exact));
      if (is_exact || depth_) frames_[depth_++] = at - !is_exact;
      return depth_ < std::size(frames_) ? _URC_NO_REASON : _URC_END_OF_STACK;
    };
    depth_ = 0;
    _Unwind_Backtrace(note, nullptr);
  }

  // The jump may have left malloc half way. Then no message can be made, and the process must end.
  static void die_if_heap_is_locked() {
    const auto before = signal(SIGALRM, SIG_DFL);
    alarm(kPatienceSeconds);
    void* volatile block = std::malloc(1 << 16);  // too large for the thread's own cache
    std::free(block);
    alarm(0);
    signal(SIGALRM, before);
  }

  static void install() {
    struct sigaction action = {};
    action.sa_sigaction = handle;
    action.sa_flags = SA_SIGINFO | SA_NODEFER | SA_RESTART;
    for (int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGVTALRM}) {
      sigaction(number, &action, &before_[number]);
    }
  }

  // Each design that a process has loaded has such a handler, and passes on what is not its own.
  static void handle(int number, siginfo_t* info, void* context) {
    if (escape_) {
      if (number != SIGVTALRM) note_frames();
      if (number != SIGVTALRM || !progress_) siglongjmp(*escape_, number);
      progress_ = 0;
    } else if (before_[number].sa_flags & SA_SIGINFO) {
      before_[number].sa_sigaction(number, info, context);
    } else if (number != SIGVTALRM) {
      sigaction(number, &before_[number], nullptr);
      raise(number);
    }
  }

  static inline thread_local sigjmp_buf* volatile escape_ = nullptr;
  static inline volatile sig_atomic_t progress_ = 0;
  static inline char* frames_[16];
  static inline u32 depth_ = 0;
  static inline bool is_unwinding_ = false;
  static inline pid_t timed_ = 0;
  static inline struct sigaction before_[NSIG];
};

}  // namespace rvz
