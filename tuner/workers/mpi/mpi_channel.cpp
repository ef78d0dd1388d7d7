#include "tuner/workers/mpi/mpi_channel.hpp"

#include <sys/eventfd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <map>
#include <utility>

#include "tuner/support/stopwatch.hpp"

namespace tuner {
namespace {

// The messages on their way. MPI counts bytes in an int, so a long one travels in parts.
class Traffic {
 public:
  explicit Traffic(Mpi& mpi) : mpi_(mpi) {}

  void send(MpiChannel::Mail mail) {
    const auto bytes = std::make_shared<std::string>(std::move(mail.bytes));
    for (std::size_t start = 0; start == 0 || start < bytes->size(); start += part_bytes) {
      const std::size_t length = std::min(bytes->size() - start, part_bytes);
      const bool is_last = start + length == bytes->size();
      const Mpi::Envelope envelope{mail.peer, is_last ? last_tag : more_tag,
                                   static_cast<int>(length)};
      sending_[mail.peer].push_back(
          {mpi_.start_sending(envelope, bytes->data() + start), bytes, is_last});
    }
  }

  // Returns the messages that have arrived whole.
  std::vector<MpiChannel::Mail> advance() {
    while (const auto envelope = mpi_.probe()) {
      const auto bytes = std::make_shared<std::string>(envelope->bytes, '\0');
      receiving_[envelope->peer].push_back(
          {mpi_.start_receiving(*envelope, bytes->data()), bytes, envelope->tag == last_tag});
    }
    take_finished(sending_, [](int /*peer*/, const Part& /*part*/) {});
    std::vector<MpiChannel::Mail> arrived;
    take_finished(receiving_, [&](int peer, const Part& part) {
      std::string& message = unfinished_[peer].append(*part.bytes);
      if (part.is_last) arrived.push_back({peer, std::exchange(message, {})});
    });
    return arrived;
  }

  [[nodiscard]] bool is_idle() const { return sending_.empty() && receiving_.empty(); }

 private:
  static constexpr std::size_t part_bytes = std::size_t{4} << 20;
  static constexpr int last_tag = 0;
  static constexpr int more_tag = 1;

  struct Part {
    Mpi::Transfer transfer;
    std::shared_ptr<std::string> bytes;
    bool is_last = false;
  };
  using Queues = std::map<int, std::deque<Part>>;  // By peer, so that none holds up another.

  template <class Take>
  void take_finished(Queues& queues, Take take) {
    for (auto queue = queues.begin(); queue != queues.end();) {
      auto& [peer, parts] = *queue;
      for (; !parts.empty() && mpi_.is_done(parts.front().transfer); parts.pop_front())
        take(peer, parts.front());
      queue = parts.empty() ? queues.erase(queue) : std::next(queue);
    }
  }

  Mpi& mpi_;
  Queues sending_;
  Queues receiving_;
  std::map<int, std::string> unfinished_;
};

void abort_job(int exit_code, void* mpi) {
  std::fflush(nullptr);
  static_cast<Mpi*>(mpi)->abort(exit_code);
}

}  // namespace

MpiChannel::MpiChannel()
    : mpi_(start_mpi()),
      rank_(mpi_->rank()),
      size_(mpi_->size()),
      has_mail_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)),
      thread_([this] { attend(); }) {}

MpiChannel::~MpiChannel() {
  if (!thread_.joinable()) return;
  stop_attending(State::abandoned);
  ::on_exit(abort_job, mpi_.release());
}

void MpiChannel::close() {
  stop_attending(State::closing);
  mpi_->finalize();
}

void MpiChannel::stop_attending(State state) {
  {
    const std::scoped_lock lock(mutex_);
    state_ = state;
  }
  changed_.notify_one();
  thread_.join();
}

void MpiChannel::send(int peer, std::string bytes) {
  {
    const std::scoped_lock lock(mutex_);
    outgoing_.push_back({peer, std::move(bytes)});
  }
  changed_.notify_one();
}

std::vector<MpiChannel::Mail> MpiChannel::receive() {
  const std::scoped_lock lock(mutex_);
  eventfd_t count = 0;
  if (!incoming_.empty()) ::eventfd_read(has_mail_.get(), &count);
  return std::exchange(incoming_, {});
}

// It naps for a tenth of the time that all has been quiet, so it is prompt without taking a core.
void MpiChannel::attend() {
  constexpr double shortest_nap_s = 20e-6;
  constexpr double longest_busy_nap_s = 250e-6;
  constexpr double longest_nap_s = 2e-3;
  Traffic traffic(*mpi_);
  Stopwatch quiet;
  std::unique_lock lock(mutex_);
  while (state_ != State::abandoned) {
    std::vector<Mail> posted = std::exchange(outgoing_, {});
    lock.unlock();
    for (Mail& mail : posted) traffic.send(std::move(mail));
    std::vector<Mail> arrived = traffic.advance();
    if (!posted.empty() || !arrived.empty()) quiet = {};
    lock.lock();
    if (!arrived.empty() && incoming_.empty()) ::eventfd_write(has_mail_.get(), 1);
    std::ranges::move(arrived, std::back_inserter(incoming_));
    if (!outgoing_.empty()) continue;
    if (state_ == State::closing && traffic.is_idle()) return;
    const double nap_s = std::clamp(quiet.seconds() / 10, shortest_nap_s,
                                    traffic.is_idle() ? longest_nap_s : longest_busy_nap_s);
    changed_.wait_for(lock, std::chrono::duration<double>(nap_s));
  }
  // MPI may use the memory of unfinished transfers until the job ends.
  static const Traffic unfinished = std::move(traffic);
}

}  // namespace tuner
