#include "tuner/workers/compile/code_store.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "tuner/results/locate/cache_path.hpp"
#include "tuner/support/cell_text.hpp"
#include "tuner/support/files.hpp"
#include "tuner/support/hash.hpp"
#include "tuner/support/text.hpp"
#include "tuner/workers/compile/compile_protocol.hpp"

namespace tuner {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t digest_length = 32;
constexpr std::uintmax_t block_bytes = 4096;

std::uintmax_t most_bytes() {
  const std::string text = environment("TUNER_CODE_STORE_MB");
  const auto megabytes = text.empty() ? 1000 : parse_integer(text);
  if (!megabytes || *megabytes < 0 || *megabytes > 1'000'000'000) {
    throw InputError(fmt::format("TUNER_CODE_STORE_MB is '{}'", text),
                     "give a whole number of megabytes, or 0 to keep no compiled code");
  }
  return *megabytes * 1'000'000;
}

std::uintmax_t on_disk(std::uintmax_t bytes) {
  return (bytes + block_bytes - 1) / block_bytes * block_bytes;
}

// What is in it gets run, so nobody else may write there.
fs::path private_folder() {
  fs::path folder = environment("TUNER_CODE_STORE");
  if (folder.empty()) folder = default_cache_path().parent_path();
  folder = fs::absolute(folder / fmt::format("tuner-code-{}", ::geteuid()));
  fs::create_directories(folder.parent_path());
  if (::mkdir(folder.c_str(), 0700) == 0) write_file(folder / ".gitignore", "*\n");
  struct stat status{};
  const bool is_own = ::lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
                      status.st_uid == ::geteuid() && (status.st_mode & 077) == 0;
  return is_own ? folder : fs::path();
}

std::string compiler_variables() {
  std::string text;
  for (const char* name :
       {"CXX", "CUDACXX", "CUDA_HOME", "CUDA_PATH", "NVCC_CCBIN", "NVCC_PREPEND_FLAGS",
        "NVCC_APPEND_FLAGS", "NVRTC_PREPEND_FLAGS", "NVRTC_APPEND_FLAGS"})
    text += environment(name) + "\n";
  return text;
}

// An edit to a directive moves the lines below it. The digest of the tokens is in the key too.
std::string without_places(std::string_view source) {
  std::string text;
  for (std::string_view line : split_lines(source)) {
    line = trim(line);
    if (line.starts_with("#line ")) line.remove_prefix(std::min(line.find('"'), line.size()));
    if (!line.empty()) text.append(line).append("\n");
  }
  return text;
}

// Removes those that were used longest ago.
void shrink(const fs::path& folder, std::uintmax_t bytes) {
  std::vector<std::tuple<fs::file_time_type, std::uintmax_t, fs::path>> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    std::error_code gone;
    const std::uintmax_t size = entry.file_size(gone);
    if (!gone) files.emplace_back(entry.last_write_time(gone), on_disk(size), entry.path());
  }
  std::ranges::sort(files, std::greater());
  std::uintmax_t kept = 0;
  for (const auto& [used_at, size, path] : files) {
    if (kept + size <= bytes) {
      kept += size;
    } else {
      fs::remove(path);
    }
  }
}

}  // namespace

CodeStore::CodeStore(const Template& kt, const Backend& backend, fs::path worker_program)
    : kt_(kt),
      backend_(backend),
      worker_program_(std::move(worker_program)),
      part_bytes_(most_bytes() / parts) {}

bool CodeStore::is_open() {
  if (folder_) return !folder_->empty();
  folder_.emplace();
  try {
    // The program holds headers of its own, and a cpu's code is for that model alone.
    identity_ = Hasher()
                    .add(backend_.toolchain(kt_, {}))
                    .add(backend_.capabilities().runs_on_host ? backend_.describe("cpu").name : "")
                    .add(fs::file_size(worker_program_))
                    .add(fs::last_write_time(worker_program_).time_since_epoch().count())
                    .add(kt_.code.digest)
                    .add(compiler_variables())
                    .hex();
    if (part_bytes_ != 0) folder_ = private_folder();
  } catch (const std::exception&) {
    return false;
  }
  return !folder_->empty();
}

std::string CodeStore::key_of(const Program& program, bool with_lines) const {
  with_lines = with_lines || std::ranges::binary_search(kt_.code.identifiers, "__LINE__");
  Hasher hasher;
  hasher.add(identity_).add(with_lines ? program.source : without_places(program.source));
  for (const SourceFile& header : program.headers) hasher.add(header.name).add(hash64(header.text));
  for (const auto* list : {&program.options, &program.kernels, &program.variables, &program.types})
    hasher.add(join(*list, "\n"));
  return hasher.add(program.wants_ptx).add(with_lines).hex();
}

fs::path CodeStore::path_of(const std::string& key) const {
  return *folder_ / std::to_string(hash64(key) % parts) / key;
}

std::optional<std::string> CodeStore::read(const std::string& key) try {
  const fs::path path = path_of(key);
  if (!fs::is_regular_file(path)) return std::nullopt;
  const std::string contents = read_file(path, part_bytes_);
  std::string bytes = contents.substr(digest_length);
  if (!contents.starts_with(Hasher().add(key).add(bytes).hex())) return std::nullopt;
  fs::last_write_time(path, fs::file_time_type::clock::now());
  return bytes;
} catch (const std::exception&) {
  return std::nullopt;
}

void CodeStore::write(const std::string& key, const std::string& bytes) try {
  const fs::path path = path_of(key);
  const std::uintmax_t size = on_disk(digest_length + bytes.size());
  if (size > part_bytes_ / 2) return;
  // This fails if the folder has been deleted, which must not come back open to others.
  fs::create_directory(path.parent_path());
  std::uintmax_t& room = room_[hash64(key) % parts];
  if (room < size) {
    const std::uintmax_t wanted = std::max(size, part_bytes_ / 8);
    shrink(path.parent_path(), part_bytes_ - wanted);
    room = wanted;
  }
  room -= size;
  write_file(path, Hasher().add(key).add(bytes).hex() + bytes);
} catch (const std::exception&) {
  return;
}

// The words of an error hold the lines.
std::optional<CodeStore::Entry> CodeStore::find(const Program& program) {
  if (program.is_host_library || !is_open()) return std::nullopt;
  auto bytes = read(key_of(program, false));
  if (!bytes) bytes = read(key_of(program, true));
  if (!bytes) return std::nullopt;
  CompileReply reply = decode_compile_reply(std::move(*bytes));
  return Entry{std::move(reply.binary), reply.seconds};
}

void CodeStore::keep(const Program& program, const Entry& entry) {
  if (program.is_host_library || !is_open()) return;
  write(key_of(program, !entry.binary.ok), encode(CompileReply{entry.binary, entry.seconds}));
}

std::optional<Variant> CodeStore::find_shared(const Program& alone) {
  auto bytes = is_open() ? read(key_of(alone, false) + "-shared") : std::nullopt;
  if (!bytes) return std::nullopt;
  const std::string image_key = bytes->substr(0, digest_length);
  std::shared_ptr<const std::string> image = images_[image_key].lock();
  if (auto stored = image ? std::nullopt : read(image_key))
    images_[image_key] = image = std::make_shared<const std::string>(std::move(*stored));
  if (!image) return std::nullopt;
  return Variant{.state = Variant::State::ok,
                 .image = std::move(image),
                 .interface = decode_interface(bytes->substr(digest_length)),
                 .compiled_alone = false};
}

void CodeStore::keep_shared(const Program& alone, const Variant& variant) {
  if (!is_open()) return;
  const std::string image_key = Hasher().add(*variant.image).hex();
  if (std::exchange(images_[image_key], variant.image).expired()) write(image_key, *variant.image);
  write(key_of(alone, false) + "-shared", image_key + encode(variant.interface));
}

}  // namespace tuner
