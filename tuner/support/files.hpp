#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace tuner {

// Throws InputError if the file cannot be read or holds more than `max_bytes`.
std::string read_file(const std::filesystem::path& path, std::size_t max_bytes);

// Whether writing there replaces nothing: it is a pipe, a terminal or such as /dev/stdout.
bool is_stream(const std::filesystem::path& path);

// Replaces the file in one step, so that a failure leaves the old one whole. Its mode, and any
// symbolic link to it, stay. Throws InputError.
void write_file(const std::filesystem::path& path, std::string_view contents);

// A new private folder, removed with its contents.
class TemporaryFolder {
 public:
  TemporaryFolder();
  explicit TemporaryFolder(const std::filesystem::path& parent);  // Throws InputError.
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const noexcept { return path_; }

 private:
  std::filesystem::path path_;
};

// An open file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept;
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor();

  [[nodiscard]] int get() const noexcept { return number_; }
  explicit operator bool() const noexcept { return number_ >= 0; }

 private:
  int number_ = -1;
};

}  // namespace tuner
