#pragma once

#include <poll.h>

#include <condition_variable>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "tuner/support/files.hpp"
#include "tuner/workers/mpi/mpi.hpp"

namespace tuner {

// This process's place in an MPI job. It carries messages of any size, in order between any two
// ranks, and never blocks. MPI has nothing that poll() could wait for, so a thread attends to it.
class MpiChannel {
 public:
  struct Mail {
    int peer = 0;
    std::string bytes;
  };

  // Joins the job. Throws Unavailable.
  MpiChannel();
  // Without close(), the whole job is aborted when this process exits, with its exit code.
  ~MpiChannel();
  MpiChannel(const MpiChannel&) = delete;
  MpiChannel& operator=(const MpiChannel&) = delete;

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  void send(int peer, std::string bytes);
  std::vector<Mail> receive();
  [[nodiscard]] pollfd interest() const { return {has_mail_.get(), POLLIN, 0}; }

  // Leaves the job, once all that was sent has been taken. It waits for the other ranks to do so.
  void close();

 private:
  enum class State { open, closing, abandoned };

  void attend();
  void stop_attending(State state);

  std::unique_ptr<Mpi> mpi_;
  int rank_;
  int size_;
  Descriptor has_mail_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Mail> outgoing_;
  std::vector<Mail> incoming_;
  State state_ = State::open;
  std::thread thread_;
};

}  // namespace tuner
