#include "tuner/workers/device/worker/checker.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "tuner/backend/backend.hpp"
#include "tuner/workers/device/draws.hpp"

namespace tuner {
namespace {

constexpr std::size_t results_bytes = 2 << 20;
constexpr checks::Word most_samples = 1024;

int fraction_bits(Scalar scalar) {
  switch (scalar) {
    case Scalar::e5m2:
      return 2;
    case Scalar::e4m3:
      return 3;
    case Scalar::f16:
      return 10;
    case Scalar::bf16:
      return 7;
    case Scalar::f32:
      return 23;
    case Scalar::f64:
      return 52;
    default:
      return 0;
  }
}

template <class Plain>
std::vector<Plain> download_all(Device& device, Address begin, std::size_t count) {
  std::vector<Plain> items(count);
  device.download({begin, count * sizeof(Plain)})
      .copy(reinterpret_cast<char*>(items.data()), count * sizeof(Plain));
  return items;
}

checks::Keys keys_of(const BufferSpec& buffer, Address address) {
  checks::Keys keys{.address = address, .count = static_cast<checks::Word>(buffer.compared)};
  // Integers come first, since rounding cannot change their order.
  for (const bool of_reals : {false, true}) {
    for (const Field& field : buffer.fields) {
      if (is_floating(field.scalar) == of_reals)
        keys.fields[keys.field_count++] = view_of(buffer, field, address);
    }
  }
  return keys;
}

}  // namespace

checks::View view_of(const BufferSpec& buffer, const Field& field, Address address) {
  const Scalar scalar = field.scalar;
  return {.address = address + field.offset,
          .stride = static_cast<checks::Word>(buffer.element_bytes),
          .run = static_cast<checks::Word>(field.run),
          .count = static_cast<checks::Word>(buffer.length * field.run),
          .bytes = static_cast<int>(size_of(scalar)),
          .is_signed = is_signed_integer(scalar) ? 1 : 0,
          .fraction_bits = fraction_bits(scalar)};
}

checks::View compared_view(const BufferSpec& buffer, const Field& field, Address address) {
  checks::View view = view_of(buffer, field, address);
  view.count = buffer.compared * field.run;
  return view;
}

Geometry sweep(const DeviceInfo& device, std::size_t count, std::size_t least_per_cpu_block) {
  const Capabilities& capabilities = backend_of(device).capabilities();
  const std::int64_t threads = capabilities.check_threads;
  const std::int64_t least_per_block = threads == 1 ? least_per_cpu_block : threads;
  const std::int64_t blocks =
      std::clamp<std::int64_t>((count + least_per_block - 1) / least_per_block, 1,
                               device.sm_count * capabilities.check_blocks_per_sm);
  return {.grid = {blocks, 1, 1}, .block = {threads, 1, 1}};
}

Checker::Checker(Device& device, const request::Configure& configuration)
    : device_(device),
      module_(device.load(configuration.checks_image)),
      results_(device.allocate(results_bytes)) {
  for (const std::string& symbol : configuration.check_symbols)
    kernels_.push_back(module_->kernel(symbol));
  device_.fill(results_->range(), {"\0", 1});
}

template <class... Arguments>
void Checker::launch(Kernel kernel, const Geometry& geometry, Arguments... arguments) {
  const std::array<void*, sizeof...(Arguments)> pointers = {&arguments...};
  device_.launch(kernels_.at(static_cast<std::size_t>(kernel)), geometry, pointers);
}

Geometry Checker::over(std::size_t count) const { return sweep(device_.info(), count, 1 << 16); }

Address Checker::next_tally() {
  if ((tallies_ + 1) * sizeof(checks::Tally) > results_bytes) {
    throw DeviceError(DeviceError::Kind::refused, "the buffers have too many fields to check");
  }
  return results_->range().begin + tallies_++ * sizeof(checks::Tally);
}

void Checker::randomize(const checks::View& view, std::uint64_t seed,
                        const checks::RandomRange& range) {
  launch(Kernel::random, over(view.count), view, seed, range);
}

void Checker::poison(const checks::View& view, Address want, const checks::Rule& rule,
                     int flavour) {
  launch(Kernel::poison, over(view.count), view, want, rule, flavour);
}

std::size_t Checker::compare(const checks::View& view, Address want, const checks::Rule& rule,
                             int flavour) {
  launch(Kernel::compare, over(view.count), view, want, rule, flavour, next_tally());
  return tallies_ - 1;
}

std::size_t Checker::find_poison(const checks::View& view, Address second_run) {
  launch(Kernel::find_poison, over(view.count), view, second_run, next_tally());
  return tallies_ - 1;
}

std::size_t Checker::check_guard(Range zone, checks::Word pattern) {
  const checks::Word skip = zone.begin % sizeof(pattern);
  const checks::Word words = (zone.bytes + skip) / sizeof(pattern);
  launch(Kernel::check_guard, over(words), zone.begin - skip, words, skip, pattern, next_tally());
  return tallies_ - 1;
}

std::vector<checks::Tally> Checker::collect() {
  const Address begin = results_->range().begin;
  const std::size_t count = std::exchange(tallies_, 0);
  if (count == 0) return {};
  auto tallies = download_all<checks::Tally>(device_, begin, count);
  device_.fill({begin, count * sizeof(checks::Tally)}, {"\0", 1});
  return tallies;
}

bool Checker::holds_same_elements(const BufferSpec& buffer, Address one, Address other) {
  for (const Address address : {one, other})
    launch(Kernel::digest, over(buffer.compared), keys_of(buffer, address), next_tally());
  const std::vector<checks::Tally> digests = collect();
  return digests.at(0).wrong == digests.at(1).wrong;
}

void Checker::sort(const BufferSpec& buffer, Address address) {
  const checks::Keys keys = keys_of(buffer, address);
  for (checks::Word half = 1; half < keys.count; half *= 2) {
    launch(Kernel::sort_pass, over(keys.count), keys, (2 * half) - 1);
    for (checks::Word step = half / 2; step != 0; step /= 2)
      launch(Kernel::sort_pass, over(keys.count), keys, step);
  }
}

void Checker::nudge(const checks::View& view, std::uint64_t seed, double share) {
  launch(Kernel::nudge, over(view.count), view, seed, share);
}

void Checker::widen_spread(const checks::View& want, Address up, Address down, bool counts_jumps,
                           double weight, Address spread) {
  launch(Kernel::widen_spread, over(want.count), want, up, down, counts_jumps ? 1 : 0, weight,
         spread);
}

std::vector<checks::Sample> Checker::sample(const checks::View& view, Address initial,
                                            Address spread) {
  const checks::Word count = std::min(view.count, most_samples);
  if (count == 0) return {};
  const Range results{results_->range().begin, count * sizeof(checks::Sample)};
  launch(Kernel::sample, over(count), view, initial, spread, count, results.begin);
  auto samples = download_all<checks::Sample>(device_, results.begin, count);
  device_.fill(results, {"\0", 1});
  return samples;
}

}  // namespace tuner
