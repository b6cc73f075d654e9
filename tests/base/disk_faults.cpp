// Preloaded into the command by tests/cli/test_saving.py, to make its disk fail on cue.
//
// FAULT_AT=N counts the calls that change a file, from 1. With FAULT=kill the process dies at the
// Nth, half-way through if it is a write. With FAULT=full that one and all after it find no space.
// FAULT_NAMED=1 plays a file system, such as NFS, that has no files without names.
// FAULT_SHRINK=PATH empties that file as soon as one has been mapped.
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

std::string_view setting(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool is_due() {
  static std::atomic<long> calls = 0;
  const char* at = std::getenv("FAULT_AT");
  return at != nullptr && ++calls >= std::strtol(at, nullptr, 10);
}

int strike() {
  if (setting("FAULT") == "kill") ::kill(::getpid(), SIGKILL);
  errno = ENOSPC;
  return -1;
}

bool is_file(int descriptor) {
  struct stat status {};
  return ::fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
}

template <typename Function>
Function* real(const char* name) {
  return reinterpret_cast<Function*>(::dlsym(RTLD_NEXT, name));
}

}  // namespace

// The C library's headers give these parameters reserved names.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility push(default)
extern "C" {

ssize_t write(int descriptor, const void* bytes, size_t count) {
  const auto next = real<ssize_t(int, const void*, size_t)>("write");
  if (!is_file(descriptor) || !is_due()) return next(descriptor, bytes, count);
  next(descriptor, bytes, count / 2);
  return strike();
}

int fsync(int descriptor) { return is_due() ? strike() : real<int(int)>("fsync")(descriptor); }

int linkat(int folder, const char* from, int other, const char* to, int flags) noexcept {
  if (is_due()) return strike();
  return real<int(int, const char*, int, const char*, int)>("linkat")(folder, from, other, to,
                                                                      flags);
}

int rename(const char* from, const char* to) noexcept {
  return is_due() ? strike() : real<int(const char*, const char*)>("rename")(from, to);
}

void* mmap(void* address, size_t size, int access, int flags, int file, off_t offset) noexcept {
  void* mapped = real<void*(void*, size_t, int, int, int, off_t)>("mmap")(address, size, access,
                                                                          flags, file, offset);
  const char* victim = std::getenv("FAULT_SHRINK");
  if (victim != nullptr && file >= 0 && ::truncate(victim, 0) != 0) std::abort();
  return mapped;
}

int open(const char* path, int flags, ...) {
  const bool unnamed = (flags & O_TMPFILE) == O_TMPFILE;
  if (unnamed && setting("FAULT_NAMED") == "1") {
    errno = EOPNOTSUPP;
    return -1;
  }
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = unnamed || (flags & O_CREAT) != 0 ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  return ::openat(AT_FDCWD, path, flags, mode);
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
