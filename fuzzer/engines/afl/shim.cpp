// AFL++'s target. It sends each input down the socket whose descriptor is its argument, and copies
// the features that come back into AFL++'s map. driver.py is at the other end.
#include <dlfcn.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

__AFL_FUZZ_INIT();

int main(int, char** arguments) {
  const int campaign = std::atoi(arguments[1]);
  __AFL_INIT();
  // The instrumentation declares the map itself, and would rename a declaration of ours.
  auto* const map = *static_cast<unsigned char**>(dlsym(RTLD_DEFAULT, "__afl_area_ptr"));
  const unsigned char* input = __AFL_FUZZ_TESTCASE_BUF;
  while (__AFL_LOOP(1000000)) {
    const std::uint32_t size = __AFL_FUZZ_TESTCASE_LEN;
    unsigned char features[MAP_BYTES];
    if (send(campaign, &size, sizeof size, MSG_NOSIGNAL) < 0 ||
        send(campaign, input, size, MSG_NOSIGNAL) < 0 ||
        recv(campaign, features, sizeof features, MSG_WAITALL) != sizeof features) {
      return 0;
    }
    for (unsigned bit = 0; bit < 8 * sizeof features; ++bit) {
      map[bit] = features[bit / 8] >> bit % 8 & 1;
    }
  }
}
