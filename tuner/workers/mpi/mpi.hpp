#pragma once

#include <cstdint>
#include <memory>
#include <optional>

namespace tuner {

// The little of MPI that is needed, on MPI_COMM_WORLD. Nothing but finalize() blocks. One thread
// at a time may call it. MPI itself ends the job if a call fails.
class Mpi {
 public:
  enum class Transfer : std::intptr_t {};
  struct Envelope {
    int peer = 0;
    int tag = 0;
    int bytes = 0;
  };

  virtual ~Mpi() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;

  // The memory must stay until is_done(), which is to be asked until it first says so.
  virtual Transfer start_sending(const Envelope& envelope, const char* data) = 0;
  virtual Transfer start_receiving(const Envelope& envelope, char* data) = 0;
  virtual bool is_done(Transfer transfer) = 0;
  // The next message that no start_receiving() has claimed.
  virtual std::optional<Envelope> probe() = 0;

  virtual void finalize() = 0;
  virtual void abort(int exit_code) = 0;
};

// Loads the library that goes with the launcher of this process, and joins the job. Throws
// Unavailable.
std::unique_ptr<Mpi> start_mpi();

}  // namespace tuner
