#include "tuner/backend/cuda/gate.hpp"

#include <chrono>

#include "tuner/backend/cuda/driver.hpp"

namespace tuner {

Gate::Gate() {
  void* word = nullptr;
  check_cuda(driver().mem_host_alloc(&word, sizeof(*opened_), CU_MEMHOSTALLOC_DEVICEMAP));
  opened_ = new (word) std::uint32_t(0);
  check_cuda(driver().mem_host_get_device_pointer(&opened_on_device_, word, 0));
  keeper_ = std::jthread([this](const std::stop_token& stop) { open_if_stuck(stop); });
}

Gate::~Gate() {
  keeper_ = {};
  driver().mem_free_host(opened_);
}

void Gate::close(CUstream stream) {
  const CUresult status =
      driver().stream_wait_value(stream, opened_on_device_, ++ticket_, CU_STREAM_WAIT_VALUE_GEQ);
  // Without the gate, the run that leads each batch still hides most of the host's latency.
  if (status != CUDA_ERROR_NOT_SUPPORTED) check_cuda(status);
}

void Gate::open() { std::atomic_ref(*opened_).store(ticket_); }

// The driver blocks when its queue is full or when it must synchronise, and would wait for ever.
void Gate::open_if_stuck(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    const std::uint32_t ticket = ticket_;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    std::uint32_t still_closed = ticket - 1;
    std::atomic_ref(*opened_).compare_exchange_strong(still_closed, ticket);
  }
}

}  // namespace tuner
