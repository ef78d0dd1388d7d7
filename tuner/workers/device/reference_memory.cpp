#include "tuner/workers/device/reference_memory.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <thread>

#include "tuner/support/error.hpp"

namespace tuner {
namespace {

[[noreturn]] void fail_to_share(int code) {
  throw Unavailable(
      fmt::format("cannot share memory with the reference function: {}", std::strerror(code)));
}

}  // namespace

struct alignas(4096) ReferenceMemory::Header {
  std::atomic<bool> is_answered;
  std::size_t failure_bytes;
  std::array<char, 2000> failure;
};

ReferenceMemory::ReferenceMemory() : file_(::memfd_create("tuner-reference", MFD_CLOEXEC)) {
  if (!file_) fail_to_share(errno);
}

ReferenceMemory::ReferenceMemory(const std::string& path)
    : file_(::open(path.c_str(), O_RDWR | O_CLOEXEC)) {
  if (!file_) fail_to_share(errno);
}

ReferenceMemory::~ReferenceMemory() {
  if (!mapped_.empty()) ::munmap(mapped_.data(), mapped_.size());
}

std::string ReferenceMemory::path() const {
  return fmt::format("/proc/{}/fd/{}", ::getpid(), file_.get());
}

std::span<char> ReferenceMemory::data(std::size_t bytes) {
  if (const std::size_t whole = sizeof(Header) + bytes; whole > mapped_.size()) {
    // Unlike ftruncate, this never shrinks it, and reports a lack of memory before a SIGBUS does.
    if (const int code = ::posix_fallocate(file_.get(), 0, static_cast<off_t>(whole)))
      fail_to_share(code);
    void* const start =
        ::mmap(nullptr, whole, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, file_.get(), 0);
    if (start == MAP_FAILED) fail_to_share(errno);
    if (!mapped_.empty()) ::munmap(mapped_.data(), mapped_.size());
    mapped_ = {static_cast<char*>(start), whole};
  }
  return mapped_.subspan(sizeof(Header), bytes);
}

ReferenceMemory::Header& ReferenceMemory::header() const {
  return *reinterpret_cast<Header*>(mapped_.data());
}

void ReferenceMemory::answer(std::string_view failure) {
  header().failure_bytes = failure.copy(header().failure.data(), header().failure.size());
  header().is_answered = true;
}

std::string ReferenceMemory::await_answer() {
  while (!header().is_answered.exchange(false))
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  return {header().failure.data(), header().failure_bytes};
}

}  // namespace tuner
