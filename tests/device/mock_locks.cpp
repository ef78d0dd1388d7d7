// Preloaded, it makes every file system one without locks, which answers with $MOCK_LOCK_ERRNO; or
// one of the type $MOCK_FILE_SYSTEM.

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/vfs.h>

#include <cerrno>
#include <cstdarg>
#include <cstdlib>

namespace {

int control(int file, int command, void* argument) {
  const char* error = std::getenv("MOCK_LOCK_ERRNO");
  if (error != nullptr && (command == F_SETLK || command == F_SETLKW || command == F_GETLK)) {
    errno = static_cast<int>(std::strtol(error, nullptr, 0));
    return -1;
  }
  return reinterpret_cast<int (*)(int, int, ...)>(::dlsym(RTLD_NEXT, "fcntl"))(file, command,
                                                                               argument);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

int fcntl(int file, int command, ...) {
  va_list rest;
  va_start(rest, command);
  void* argument = va_arg(rest, void*);
  va_end(rest);
  return control(file, command, argument);
}
[[gnu::alias("fcntl")]] int fcntl64(int file, int command, ...);

int statfs(const char* path, struct statfs* status) noexcept {
  const int result = reinterpret_cast<int (*)(const char*, struct statfs*)>(
      ::dlsym(RTLD_NEXT, "statfs"))(path, status);
  if (const char* type = std::getenv("MOCK_FILE_SYSTEM"))
    status->f_type = std::strtol(type, nullptr, 0);
  return result;
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
