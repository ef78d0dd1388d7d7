#include "tuner/capture/inject/recorder.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "tuner/backend/elf_file.hpp"
#include "tuner/capture/inject/memory_saver.hpp"
#include "tuner/capture/record/driver_call.hpp"
#include "tuner/capture/record/symbol_names.hpp"

namespace tuner::capture {
namespace {

double threads_of(const KernelLaunch& launch) {
  return static_cast<double>(launch.block_threads() * launch.grid[0]) *
         static_cast<double>(launch.grid[1] * launch.grid[2]);
}

KernelLaunch without_addresses(KernelLaunch launch) {
  for (Pointer& pointer : launch.pointers) {
    if (!pointer.variable.empty()) continue;
    std::fill_n(&launch.arguments[pointer.argument][pointer.offset],
                pointer.map.exists() ? tensor_map_bytes : sizeof(pointer.address), 0);
    pointer.address = pointer.begin = pointer.end = 0;
  }
  return launch;
}

// Each word of the arguments that could be a size. The bits of a float are a far larger number.
std::vector<double> amounts_of(const KernelLaunch& launch) {
  constexpr std::uint32_t largest = 3 << 28;
  std::vector<double> amounts;
  for (const Bytes& bytes : without_addresses(launch).arguments) {
    for (std::size_t at = 0; at + sizeof(largest) <= bytes.size(); at += sizeof(largest)) {
      std::uint32_t word = 0;
      std::memcpy(&word, &bytes[at], sizeof(word));
      amounts.push_back(word < largest ? word : 0);
    }
  }
  return amounts;
}

void describe_gpu(CUfunction function, Snapshot& snapshot) {
  CUdevice device = 0;
  require_success(TUNER_CALL(cuCtxGetDevice)(&device));
  CUuuid uuid{};
  require_success(TUNER_CALL(cuDeviceGetUuid_v2)(&uuid, device));
  snapshot.gpu_uuid.assign(std::begin(uuid.bytes), std::end(uuid.bytes));
  for (const auto part : {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                          CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR}) {
    int digit = 0;
    require_success(TUNER_CALL(cuDeviceGetAttribute)(&digit, part, device));
    snapshot.arch = (10 * snapshot.arch) + digit;
  }
  require_success(TUNER_CALL(cuFuncGetAttribute)(&snapshot.static_shared_bytes,
                                                 CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function));
}

}  // namespace

Log::Log(const Settings& settings) {
  constexpr std::string_view ending = ".log";
  std::string name(settings.folder.begin(), settings.folder.end());
  name.append("/XXXXXX").append(ending);
  descriptor_ = ::mkostemps(name.data(), ending.size(), O_APPEND | O_CLOEXEC);
  path_ = name;
}

void Log::write(std::string_view kind, const nlohmann::json& record) const {
  using nlohmann::json;
  const std::string line =
      json::array({kind, record}).dump(-1, ' ', false, json::error_handler_t::replace) + "\n";
  // If this fails there is no one to tell, and the program must go on.
  std::ignore = ::write(descriptor_, line.data(), line.size());
}

bool Recorder::is_wanted(const std::string& symbol) {
  if (settings_.kernel.empty()) return false;
  const std::scoped_lock lock(names_mutex_);
  const auto [entry, is_new] = wanted_.try_emplace(symbol);
  if (is_new) entry->second = is_named(symbol, settings_.kernel);
  return entry->second;
}

void Recorder::note_module(std::string_view cubin) {
  std::string_view word = without_template_arguments(settings_.kernel);
  word.remove_prefix(word.rfind(':') + 1);
  if (word.empty() || !cubin.starts_with(ELFMAG) || cubin.find(word) == cubin.npos) return;
  const ElfFile file{std::string(cubin)};
  std::set<std::string> variables;
  for (const auto& [name, entry] : file.symbols()) {
    if (ELF64_ST_TYPE(entry.st_info) == STT_OBJECT && entry.st_shndx != SHN_UNDEF)
      variables.insert(name);
  }
  for (const auto& [name, entry] : file.symbols()) {
    if (ELF64_ST_TYPE(entry.st_info) != STT_FUNC || !is_wanted(name)) continue;
    const std::scoped_lock lock(names_mutex_);
    variables_[name].insert(variables.begin(), variables.end());
  }
}

std::optional<std::size_t> Recorder::shape_of(const KernelLaunch& launch) {
  std::string key;
  nlohmann::json::to_cbor(without_addresses(launch), key);
  if (const auto known = shapes_.find(key); known != shapes_.end()) return known->second;
  constexpr std::size_t most_shapes = 100'000;
  if (shapes_.size() == most_shapes) return std::nullopt;
  log_.write("shape", launch);
  return shapes_.emplace(std::move(key), shapes_.size()).first->second;
}

// The heaviest shape is the one to tune, and a few others show how the lengths follow the sizes.
bool Recorder::is_worth_saving(const KernelLaunch& launch, std::uint64_t bytes) const {
  constexpr std::size_t most_saved = 12;
  constexpr std::size_t most_of_one_geometry = 4;
  constexpr std::uint64_t cheap_bytes = 1 << 30;
  std::size_t siblings = 0;
  std::size_t lookalikes = 0;
  bool has_most_threads = true;
  const std::vector<double> amounts = amounts_of(launch);
  std::vector<double> most(amounts.size(), 1);
  for (const Saved& each : saved_) {
    if (each.symbol != launch.symbol) continue;
    ++siblings;
    lookalikes += each.grid == launch.grid && each.block == launch.block ? 1 : 0;
    has_most_threads = has_most_threads && each.threads < threads_of(launch);
    for (std::size_t at = 0; at < std::min(most.size(), each.amounts.size()); ++at)
      most[at] = std::max(most[at], each.amounts[at]);
  }
  // The grid may be the same at every size. A step's number grows too, but seldom by half.
  const auto is_near = [](double own, double known) { return own < 1.5 * known; };
  const bool is_largest = has_most_threads || !std::ranges::equal(amounts, most, is_near);
  if (saved_.empty()) return true;
  if (saved_bytes_ + bytes > 2 * settings_.limit_bytes) return false;
  return is_largest ? siblings < 4 * most_saved
                    : siblings < most_saved && lookalikes < most_of_one_geometry &&
                          saved_bytes_ + bytes <= cheap_bytes;
}

void Recorder::add_variables(CUfunction function, Snapshot& snapshot) {
  constexpr std::size_t largest_struct = 4096;
  std::unique_lock lock(names_mutex_);
  const std::set<std::string> symbols = variables_[snapshot.launch.symbol];
  lock.unlock();
  if (symbols.empty()) return;
  CUmodule module = nullptr;
  require_success(TUNER_CALL(cuFuncGetModule)(&module, function));
  for (const std::string& symbol : symbols) {
    CUdeviceptr address = 0;
    std::size_t bytes = 0;
    if (TUNER_CALL(cuModuleGetGlobal)(&address, &bytes, module, symbol.c_str()) != CUDA_SUCCESS ||
        bytes == 0)
      continue;
    const std::string name = source_name(symbol);
    snapshot.memories.push_back({address, bytes, name});
    if (bytes <= largest_struct)
      reader_.add_pointers(read_device(address, bytes, stream_), {name}, snapshot.launch.pointers);
  }
}

std::optional<std::size_t> Recorder::before(LaunchCall call, const std::string& symbol,
                                            bool may_wait) {
  if (++launches_ <= settings_.skip) return std::nullopt;
  Snapshot snapshot{.launch = reader_.read(call, symbol)};
  const std::optional<std::size_t> shape = shape_of(snapshot.launch);
  if (!shape || !may_wait || is_stuck_ || !considered_.insert(*shape).second) return shape;
  const auto memories = [&] {
    return memories_of(snapshot.launch.pointers, settings_.limit_bytes);
  };
  if (!is_worth_saving(snapshot.launch, bytes_of(memories()))) return shape;

  stream_ = call.config.hStream;
  snapshot.shape = *shape;
  wait();
  describe_gpu(call.function, snapshot);
  add_variables(call.function, snapshot);
  std::ranges::move(memories(), std::back_inserter(snapshot.memories));
  const std::filesystem::path folder = log_.path().parent_path();
  // What changed, and then the template's own files, come on top.
  require_room(folder, 2 * bytes_of(snapshot.memories));
  for (Memory& memory : open_.emplace(std::move(snapshot)).memories) {
    memory.file = log_.path().stem().string() + "-" + std::to_string(*shape) + "-" +
                  std::to_string(&memory - open_->memories.data());
    save_before(memory, folder, stream_);
  }
  return shape;
}

void Recorder::after(bool was_launched) {
  if (!was_launched) abandon();
  if (!open_) return;
  wait();
  for (Memory& memory : open_->memories) save_after(memory, log_.path().parent_path(), stream_);
  const KernelLaunch& launch = open_->launch;
  saved_.push_back(
      {launch.symbol, launch.grid, launch.block, threads_of(launch), amounts_of(launch)});
  saved_bytes_ += bytes_of(open_->memories);
  log_.write("snapshot", *open_);
  open_.reset();
}

// The stream may be waiting for what the program does next, which it must then be left to do.
void Recorder::wait() {
  constexpr std::chrono::seconds patience(20);
  const auto deadline = std::chrono::steady_clock::now() + patience;
  CUresult status = CUDA_SUCCESS;
  while ((status = TUNER_CALL(cuStreamQuery)(stream_)) == CUDA_ERROR_NOT_READY) {
    is_stuck_ = std::chrono::steady_clock::now() > deadline;
    if (is_stuck_) {
      throw Error(
          "the kernel's stream was still busy after " + std::to_string(patience.count()) + " s",
          "a kernel that waits for the host, or for a later launch, cannot be captured");
    }
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  require_success(status);
}

void Recorder::abandon() {
  if (!open_) return;
  for (const Memory& memory : open_->memories) {
    for (const char* ending : {"", ".after"}) {
      if (!memory.file.empty())
        ::unlink((log_.path().parent_path() / (memory.file + ending)).c_str());
    }
  }
  open_.reset();
}

}  // namespace tuner::capture
