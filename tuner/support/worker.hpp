#pragma once

#include <poll.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tuner {

// A process that compiles or owns a device, as the one that it works for sees it. Destroying this
// ends the process, before its host starts any other.
class Worker {
 public:
  struct Death {
    std::string description;    // "was killed by signal 11 (Segmentation fault)".
    bool from_outside = false;  // By a user, a scheduler or a lack of memory.
  };

  virtual ~Worker() = default;

  // Neither of these blocks. Call receive() after each step of an event loop that has its
  // interests.
  virtual void send(std::string_view message) = 0;
  virtual std::optional<std::string> receive() = 0;
  virtual void add_interests(std::vector<pollfd>& interests) const = 0;

  // Whether it has gone. Ask when receive() has come back empty.
  [[nodiscard]] virtual bool hung_up() const = 0;
  // How it went, once it has hung up.
  virtual Death reap() = 0;
  // Starts its end, so that it can die while the caller does something else.
  virtual void kill() = 0;
  // The same for a caller that is about to exit: nothing waits for it, and the system reaps it.
  virtual void disown() { kill(); }

  // The start of what it has written to stderr since the last call.
  virtual std::string take_errors() = 0;
};

// Where workers run: on this machine, or under another rank of an MPI job. It must outlive them.
class Host {
 public:
  virtual ~Host() = default;

  // A back end's kind; "cpu" or a GPU's number. Both throw Unavailable.
  virtual std::unique_ptr<Worker> start_compiler(const std::string& compiler) = 0;
  virtual std::unique_ptr<Worker> start_device(const std::string& device) = 0;

  [[nodiscard]] virtual bool is_remote() const { return false; }
  // Whether a remote host has not been heard from for a while. It may yet come back.
  [[nodiscard]] virtual bool is_silent() const { return false; }
};

// `worker_program` is a `tuner` executable.
std::shared_ptr<Host> local_host(std::filesystem::path worker_program);

}  // namespace tuner
