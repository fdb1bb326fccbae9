// Turns whatever ends a simulation into an exception: $finish, $stop, a crash, or an endless loop.
#pragma once

#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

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
      escape_ = nullptr;
      die_if_heap_is_locked();
      throw Stopped(number == SIGVTALRM
                        ? "stuck: the simulator does not finish one cycle, as in an endless loop"
                        : std::string("crash: the simulator crashed: ") + strsignal(number));
    }
    progress_ = 1;
    escape_ = &here;
    body();
  }

 private:
  static constexpr int kPatienceSeconds = 5;  // of the processor's time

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
  static inline pid_t timed_ = 0;
  static inline struct sigaction before_[NSIG];
};

}  // namespace rvz
