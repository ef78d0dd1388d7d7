#include "tuner/workers/compile/variant_queue.hpp"

#include <algorithm>

#include "tuner/backend/cuda/disturbed_program.hpp"
#include "tuner/backend/variant_program.hpp"
#include "tuner/language/compile_log.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

// Sharing saves NVRTC's fixed cost of some 30 ms a program, which a longer batch barely notices.
constexpr double batch_seconds = 0.4;
constexpr std::size_t most_in_a_batch = 32;
constexpr std::size_t most_remembered = 1024;
// Quick compiles can be ten times as quick as slow ones, so it takes many to fill the time of one.
constexpr std::size_t held_back_per_job = 8;
constexpr std::size_t most_held_back = 256;

std::vector<std::size_t> params_in_code(const Template& kt) {
  std::vector<std::size_t> params;
  for (std::size_t param = 0; param < kt.params.size(); ++param) {
    if (kt.params[param].reaches_code) params.push_back(param);
  }
  return params;
}

// Each process precompiles for itself, which only pays if it compiles again.
bool fit_in_one_round(const Template& kt, std::size_t requested, std::size_t jobs) {
  double sources = 1;
  for (const std::size_t param : params_in_code(kt)) sources *= kt.params[param].values.size();
  return std::max<double>(sources, requested) <= jobs;
}

bool same_code(const Interface& one, const Interface& other) {
  return std::ranges::equal(one.kernels, other.kernels, [](const auto& left, const auto& right) {
    return left.compiled.identity == right.compiled.identity;
  });
}

}  // namespace

VariantQueue::VariantQueue(const Template& kt, Problem problem, Configuration default_configuration,
                           std::string arch, CompilePool& pool, EventLoop& loop)
    : kt_(kt),
      problem_(std::move(problem)),
      default_configuration_(std::move(default_configuration)),
      arch_(std::move(arch)),
      pool_(pool),
      loop_(loop),
      times_(params_in_code(kt)) {
  if (arch_.empty() || !kt.code.relocatable) sharing_ = Sharing::impossible;
  default_ = request_alone(default_configuration_);
  loop_.add(*this);
}

VariantQueue::~VariantQueue() {
  loop_.remove(*this);
  pool_.abandon();
}

Instance VariantQueue::instance(const Configuration& configuration) const {
  return {kt_, problem_, configuration};
}

std::string VariantQueue::code_key(const Configuration& configuration) const {
  std::string key;
  for (std::size_t param = 0; param < configuration.size(); ++param) {
    if (kt_.params[param].reaches_code) key.append(configuration[param].text).append("\n");
  }
  return key;
}

VariantQueue::Handle VariantQueue::request(const Configuration& configuration) {
  const auto found = known_.find(code_key(configuration));
  return found != known_.end() && !found->second->killed ? found->second
                                                         : enqueue(configuration, false);
}

VariantQueue::Handle VariantQueue::request_alone(const Configuration& configuration) {
  const auto found = known_.find(code_key(configuration));
  if (found != known_.end() && found->second->compiled_alone && !found->second->killed) {
    return found->second;
  }
  return enqueue(configuration, true);
}

VariantQueue::Handle VariantQueue::request_disturbed(const Configuration& configuration) {
  const std::string key = code_key(configuration) + "disturbed";
  const auto found = known_.find(key);
  if (found != known_.end() && !found->second->killed) return found->second;
  const auto variant = std::make_shared<Variant>();
  alterations_.push_back({configuration, request_alone(configuration), variant});
  remember(key, variant);
  advance();
  return variant;
}

VariantQueue::Handle VariantQueue::enqueue(const Configuration& configuration, bool alone) {
  const auto variant = std::make_shared<Variant>();
  variant->compiled_alone = alone;
  remember(code_key(configuration), variant);
  Order order{configuration, variant, join(instance(configuration).options(), "\n"), alone};
  if (alone) {
    compile_alone(std::move(order));
  } else if (!take_from_store(order)) {
    waiting_.push_back(std::move(order));
  }
  return variant;
}

Program VariantQueue::program_of(const Configuration& configuration) const {
  Program program = program_alone(instance(configuration), arch_);
  program.wants_ptx = true;
  return program;
}

bool VariantQueue::take_from_store(const Order& order) {
  CodeStore* const store = pool_.settings().store.get();
  if (store == nullptr) return false;
  const Program program = program_of(order.configuration);
  if (auto entry = store->find(program)) {
    finish_alone(
        order, {.binary = std::move(entry->binary), .seconds = entry->seconds, .was_stored = true});
    return true;
  }
  std::optional<Variant> shared = store->find_shared(program);
  if (!shared) return false;
  *order.variant = std::move(*shared);
  ++totals_.stored;
  return true;
}

void VariantQueue::remember(const std::string& key, Handle variant) {
  if (known_.insert_or_assign(key, std::move(variant)).second) known_order_.push_back(key);
  if (known_order_.size() <= most_remembered) return;
  known_.erase(known_order_.front());
  known_order_.pop_front();
}

void VariantQueue::abandon() {
  waiting_.clear();
  alterations_.clear();
  pool_.abandon();
  std::erase_if(known_,
                [](const auto& entry) { return entry.second->state == Variant::State::compiling; });
}

std::size_t VariantQueue::largest_batch() const {
  if (sharing_ == Sharing::impossible || default_->state != Variant::State::ok) return 1;
  // One bad variant fails its whole batch.
  if (failed_batches_ > 1 + good_batches_ / 2) return 1;
  return std::clamp<std::size_t>(batch_seconds / std::max(seconds_per_variant_, 1e-3), 1,
                                 most_in_a_batch);
}

double VariantQueue::seconds_to_compile(const Configuration& configuration) const {
  return known_.contains(code_key(configuration)) ? 0 : times_.seconds(configuration);
}

std::size_t VariantQueue::ample_waiting() const {
  const std::size_t jobs = pool_.settings().jobs;
  const std::size_t held_back =
      slow_first_ ? std::min(held_back_per_job * jobs, most_held_back) : 0;
  return std::max(jobs * largest_batch(), held_back);
}

void VariantQueue::bring_slowest_forward() {
  std::vector<double> slowness;
  for (std::size_t at = 0; at < std::min(waiting_.size(), most_held_back); ++at)
    slowness.push_back(times_.slowness(waiting_[at].configuration));
  const auto slowest = waiting_.begin() + (std::ranges::max_element(slowness) - slowness.begin());
  std::rotate(waiting_.begin(), slowest, slowest + 1);
}

std::vector<VariantQueue::Order> VariantQueue::take_batch() {
  if (slow_first_) bring_slowest_forward();
  const std::size_t jobs = pool_.settings().jobs;
  const std::size_t fair_share = (waiting_.size() + jobs - 1) / jobs;
  const std::size_t limit = waiting_.front().alone ? 1 : std::min(largest_batch(), fair_share);
  std::vector<Order> batch;
  for (auto order = waiting_.begin(); order != waiting_.end() && batch.size() < limit;) {
    if (batch.empty() || (!order->alone && order->options == batch.front().options)) {
      batch.push_back(std::move(*order));
      order = waiting_.erase(order);
    } else {
      ++order;
    }
  }
  return batch;
}

void VariantQueue::advance() {
  std::erase_if(alterations_, [this](const Alteration& alteration) {
    if (alteration.original->state == Variant::State::compiling) return false;
    compile_altered(alteration);
    return true;
  });
  while (!waiting_.empty() && pool_.idle() > 0) {
    std::vector<Order> batch = take_batch();
    const bool precompiles = !arch_.empty() && kt_.code.includes_hoistable &&
                             has_heavy_includes(kt_) && !batch.front().alone &&
                             !fit_in_one_round(kt_, known_.size(), pool_.settings().jobs);
    if (batch.size() > 1 || precompiles) {
      compile_shared(std::move(batch));
    } else {
      compile_alone(std::move(batch.front()));
    }
  }
}

void VariantQueue::compile_alone(Order order) {
  const Program program = program_of(order.configuration);
  order.variant->compiled_alone = true;
  pool_.submit(program, [this, order = std::move(order)](Compiled compiled) {
    finish_alone(order, std::move(compiled));
  });
}

void VariantQueue::finish_alone(const Order& order, Compiled compiled) {
  totals_.add(compiled);
  ++(compiled.was_stored ? totals_.stored : totals_.variants);
  if (seconds_per_variant_ == 0) seconds_per_variant_ = compiled.seconds;
  times_.learn(order.configuration, compiled.seconds);
  Variant& variant = *order.variant;
  Binary& binary = compiled.binary;
  variant.compiled_alone = true;
  variant.state = binary.ok ? Variant::State::ok : Variant::State::failed;
  if (!binary.ok) {
    variant.errors = readable_log(kt_, binary.log);
    variant.killed = compiled.killed;
    if (compiled.timed_out) variant.exceeded_limit_s = pool_.settings().timeout_s;
    return;
  }
  const Instance only = instance(order.configuration);
  variant.interface = interfaces_in(binary, {&only, 1}, kt_.launches).front();
  variant.image = std::make_shared<const std::string>(std::move(binary.image));
  variant.ptx = std::move(binary.ptx);
}

void VariantQueue::compile_altered(const Alteration& alteration) {
  const Variant& original = *alteration.original;
  const std::shared_ptr<Variant>& variant = alteration.variant;
  if (original.state == Variant::State::failed) {
    *variant = original;
    return;
  }
  const auto program = disturbed_program(instance(alteration.configuration), original, arch_);
  if (!program) {
    variant->state = Variant::State::ok;
    return;
  }
  pool_.submit(*program, [this, variant](Compiled compiled) {
    totals_.add(compiled);
    Binary& binary = compiled.binary;
    *variant = {.state = binary.ok ? Variant::State::ok : Variant::State::failed,
                .errors = std::move(binary.log),
                .killed = compiled.killed,
                .image = std::make_shared<const std::string>(std::move(binary.image))};
  });
}

// Until sharing has been seen to work, each batch ends with the default as a witness: its code
// must come out as it did alone.
void VariantQueue::compile_shared(std::vector<Order> batch) {
  const bool has_witness = batch.size() > 1 && sharing_ == Sharing::untried;
  const std::string default_options = join(instance(default_configuration_).options(), "\n");
  if (has_witness && batch.front().options != default_options) {
    std::move(batch.begin() + 1, batch.end(), std::back_inserter(waiting_));
    compile_alone(std::move(batch.front()));
    return;
  }
  if (has_witness) batch.push_back({default_configuration_, std::make_shared<Variant>()});
  std::vector<Instance> instances;
  instances.reserve(batch.size());
  for (const Order& order : batch) instances.push_back(instance(order.configuration));
  const Program program = shared_program(instances, arch_);
  pool_.submit_once(program,
                    [this, batch = std::move(batch), has_witness](Compiled compiled) mutable {
                      finish_shared(std::move(batch), has_witness, std::move(compiled));
                    });
}

void VariantQueue::finish_shared(std::vector<Order> batch, bool has_witness, Compiled compiled) {
  totals_.add(compiled);
  std::vector<Interface> interfaces;
  if (compiled.binary.ok) {
    std::vector<Instance> instances;
    instances.reserve(batch.size());
    for (const Order& order : batch) instances.push_back(instance(order.configuration));
    interfaces = interfaces_in(compiled.binary, instances, kt_.launches);
    seconds_per_variant_ = compiled.seconds / batch.size();
    if (batch.size() == 1) times_.learn(batch.front().configuration, compiled.seconds);
  }
  if (batch.size() > 1) ++(compiled.binary.ok ? good_batches_ : failed_batches_);
  if (has_witness) batch.pop_back();
  if (has_witness && compiled.binary.ok && sharing_ != Sharing::impossible) {
    sharing_ =
        same_code(interfaces.back(), default_->interface) ? Sharing::proven : Sharing::impossible;
  }
  if (!compiled.binary.ok || (interfaces.size() > 1 && sharing_ == Sharing::impossible)) {
    // Only a compile of its own can blame a variant.
    for (Order& order : batch) order.alone = true;
    waiting_.insert(waiting_.begin(), batch.begin(), batch.end());
    return;
  }
  const auto image = std::make_shared<const std::string>(std::move(compiled.binary.image));
  for (std::size_t index = 0; index < batch.size(); ++index) {
    *batch[index].variant = {.state = Variant::State::ok,
                             .image = image,
                             .interface = std::move(interfaces[index]),
                             .compiled_alone = false};
    if (CodeStore* const store = pool_.settings().store.get())
      store->keep_shared(program_of(batch[index].configuration), *batch[index].variant);
  }
  totals_.variants += batch.size();
}

}  // namespace tuner
