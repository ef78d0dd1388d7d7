#include "tuner/support/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <random>
#include <tuple>
#include <utility>

#include "tuner/support/error.hpp"

namespace tuner {
namespace fs = std::filesystem;
namespace {

[[noreturn]] void fail(std::string_view action, const fs::path& path, int code) {
  throw InputError(fmt::format("cannot {} '{}': {}", action, path.string(), std::strerror(code)));
}

// For /proc/self/fd/N, where /dev/stdout and /dev/fd/N lead.
std::optional<int> own_descriptor(const fs::path& path) {
  std::error_code ignored;
  if (!fs::equivalent(path.parent_path(), "/proc/self/fd", ignored)) return std::nullopt;
  const std::string name = path.filename();
  int number = -1;
  std::from_chars(name.data(), name.data() + name.size(), number);
  return number;
}

// Where its links lead, even if nothing is there yet.
fs::path followed(const fs::path& path) {
  constexpr int most_links = 40;
  fs::path target = path;
  for (int links = 0; !own_descriptor(target); ++links) {
    std::error_code no_link;
    const fs::path next = fs::read_symlink(target, no_link);
    if (no_link) break;
    if (links == most_links) fail("write", path, ELOOP);
    target = target.parent_path() / next;
  }
  return target;
}

// These return errno, or 0.
int write_all(int descriptor, std::string_view contents) {
  while (!contents.empty()) {
    const ssize_t written = ::write(descriptor, contents.data(), contents.size());
    if (written < 0 && errno != EINTR) return errno;
    if (written > 0) contents.remove_prefix(written);
  }
  return 0;
}

int write_stream(const fs::path& target, std::string_view contents) {
  // Opening it again would write from the start of a file that the shell appends to.
  if (const auto number = own_descriptor(target)) return write_all(*number, contents);
  const Descriptor stream(::open(target.c_str(), O_WRONLY | O_CLOEXEC));
  return stream ? write_all(stream.get(), contents) : errno;
}

int replace_file(const fs::path& target, std::string_view contents) {
  struct stat old{};
  const bool exists = ::stat(target.c_str(), &old) == 0;
  const fs::path draft =
      target.parent_path() / fmt::format(".tuner-{}-{:x}.tmp", ::getpid(), std::random_device()());
  const Descriptor file(
      ::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666));
  if (!file) return errno;
  int code = write_all(file.get(), contents);
  if (exists) {
    // Only root may give a file away, and some file systems have neither owners nor modes.
    if (::fchown(file.get(), old.st_uid, old.st_gid) != 0)
      std::ignore = ::fchown(file.get(), static_cast<uid_t>(-1), old.st_gid);
    ::fchmod(file.get(), old.st_mode & 07777);
  }
  if (code == 0 && ::rename(draft.c_str(), target.c_str()) != 0) code = errno;
  if (code != 0) ::unlink(draft.c_str());
  return code;
}

}  // namespace

std::string read_file(const fs::path& path, std::size_t max_bytes) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (!file || ::fstat(file.get(), &status) != 0) fail("read", path, errno);
  const auto check_size = [&](std::size_t size) {
    if (size > max_bytes) {
      throw InputError(
          fmt::format("'{}' is larger than the limit of {} MiB", path.string(), max_bytes >> 20));
    }
  };
  check_size(status.st_size);
  std::string contents;
  contents.reserve(status.st_size);
  std::array<char, 65536> block;
  while (const ssize_t count = ::read(file.get(), block.data(), block.size())) {
    if (count < 0 && errno != EINTR) fail("read", path, errno);
    if (count > 0) contents.append(block.data(), count);
    check_size(contents.size());
  }
  return contents;
}

bool is_stream(const fs::path& path) {
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  return own_descriptor(followed(path)) || fs::is_fifo(status) || fs::is_character_file(status);
}

void write_file(const fs::path& path, std::string_view contents) {
  const fs::path target = followed(path);
  std::error_code ignored;
  const bool in_place = is_stream(target) || fs::is_other(target, ignored);
  if (const int code = (in_place ? write_stream : replace_file)(target, contents))
    fail("write", path, code);
}

TemporaryFolder::TemporaryFolder() {
  std::error_code missing;
  fs::path parent = fs::temp_directory_path(missing);
  if (missing) parent = "/tmp";
  std::string name = (fs::absolute(parent) / "tuner-XXXXXX").string();
  if (::mkdtemp(name.data()) == nullptr) {
    throw Unavailable(
        fmt::format("cannot make a folder in '{}': {}", parent.string(), std::strerror(errno)),
        "set TMPDIR to a writable folder");
  }
  path_ = name;
}

TemporaryFolder::TemporaryFolder(const fs::path& parent) {
  std::string name = (fs::absolute(parent) / ".tuner-XXXXXX").string();
  if (::mkdtemp(name.data()) == nullptr) fail("write to", parent, errno);
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

Descriptor::Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  std::swap(number_, other.number_);
  return *this;
}

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

}  // namespace tuner
