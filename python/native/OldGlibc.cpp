// What the objects of a build on Debian 12 ask for, and glibc 2.28 lacks. Only
// scripts/manylinux.py links this.

#include <cstdint>
#include <cstdlib>
#include <malloc.h>
#include <sys/random.h>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-*)
extern "C" {

/// 0 means that there may be several threads.
char __libc_single_threaded = 0;

uint32_t arc4random() noexcept {
  uint32_t number = 0;
  if (getrandom(&number, sizeof number, 0) != sizeof number)
    abort();
  return number;
}

#if !__GLIBC_PREREQ(2, 33)
struct mallinfo2 {
  size_t fields[10];
};

/// LLVM asks only for its timers' memory column, which it leaves out at 0.
struct mallinfo2 mallinfo2() { return {}; }
#endif
}
// NOLINTEND(bugprone-reserved-identifier,readability-*)
