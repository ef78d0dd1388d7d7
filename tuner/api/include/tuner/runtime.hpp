#pragma once

// libtuner: looks tuned configurations up, launches them and tunes. See docs/library.md.
// This header needs C++17 and no other library's headers, not even CUDA's.

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): CUDA's names.
struct CUstream_st;
struct __half;
struct __nv_bfloat16;
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

#pragma GCC visibility push(default)

namespace tuner::runtime {

// what() is the text that the `tuner` command would print, hint included.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A mistake in a template, a cache file, an option or the arguments of a call.
class InputError : public Error {
 public:
  using Error::Error;
};

// Nothing is stored or allowed that answers the question.
class NoResult : public Error {
 public:
  using Error::Error;
};

// A device, the driver, a compiler or the `tuner` program is missing or cannot be used.
class Unavailable : public Error {
 public:
  using Error::Error;
};

// The device refused a call, or reported a fault.
class DeviceError : public Error {
 public:
  using Error::Error;
};

// TuneOptions::on_progress returned false. All that was finished is stored.
class Cancelled : public Error {
 public:
  using Error::Error;
};

// Both cudaStream_t and CUstream. Null is the legacy default stream.
using Stream = CUstream_st*;

struct Device {
  enum class Kind { current, gpu, named, cpu };

  // The GPU of the calling thread's context at each call, or GPU 0 if it has none.
  static Device current() { return {}; }
  static Device gpu(int number) { return {Kind::gpu, number, {}}; }
  // A device in the cache, by its name or a part of it. For look-ups only; needs no GPU.
  static Device named(std::string part) { return {Kind::named, 0, std::move(part)}; }
  // Runs the kernel on host threads and host pointers.
  static Device cpu() { return {Kind::cpu, 0, {}}; }

  Kind kind = Kind::current;
  int ordinal = 0;
  std::string name;
};

// What to do where there is no verdict for the very device, sizes and `fixed` values.
enum class OnMiss {
  nearest,      // The nearest verdict that applies, and failing that the default configuration.
  use_default,  // The default configuration.
  fail,         // Throw.
};

// Values of params or of `fixed`, by name, as a template spells them: {{"T", "float"}}.
using Macros = std::map<std::string, std::string>;

// Which template: a .kt file, or the name of one that is bundled or, except to tune, that the cache
// holds. Paths and strings convert to it.
struct Source {
  template <class Path,
            std::enable_if_t<std::is_convertible_v<const Path&, std::filesystem::path>, int> = 0>
  Source(const Path& file_or_name) : path(file_or_name) {}

  // It takes the name of the first kernel that it launches. Its paths start at the working folder.
  static Source from_text(std::string contents) {
    Source source("");
    source.text = std::move(contents);
    return source;
  }

  std::filesystem::path path;
  std::optional<std::string> text;
};

struct Options {
  std::filesystem::path cache;  // A cache or a dump. Empty for the command's default.
  Device device;
  Macros fixed;  // May leave out those for which the template lists one value.
  OnMiss on_miss = OnMiss::nearest;
  // Compiles a default. Empty for $TUNER_PROGRAM, else the one installed with this library.
  std::filesystem::path tuner_program;
};

// What would run on one device at one size.
struct Choice {
  enum class Origin { tuned, nearest, default_configuration };
  struct Launch {
    std::string kernel;
    std::array<unsigned, 3> grid{};
    std::array<unsigned, 3> block{};
    std::size_t shared_bytes = 0;
  };

  Origin origin = Origin::tuned;
  std::string device;
  Macros params;
  std::vector<Launch> launches;           // For the sizes asked about.
  std::size_t workspace_bytes = 0;        // Likewise.
  std::vector<std::int64_t> tuned_sizes;  // Where it was measured; empty for the default.
  std::string miss;                       // Why `origin` is not `tuned`, for a log.

  // At `tuned_sizes`, and as in the command's JSON.
  std::optional<double> time_us;
  std::optional<double> noise;
  std::optional<double> gb_per_s;
  std::optional<double> gflop_per_s;
  std::optional<double> peak_fraction;
};

// A result in full, as the command prints it: with its bound, its advice and what was checked.
struct Explanation {
  std::string text;
  std::string
      json;  // The fields of `tuner query --json`, or one of the results of `tuner run --json`.
};

// The arguments of one call, which it only views: a list in braces, or a vector.
template <class Item>
class List {
 public:
  List() = default;
  List(std::initializer_list<Item> items) : List(items.begin(), items.size(), Viewed{}) {}
  List(const std::vector<Item>& items) : List(items.data(), items.size(), Viewed{}) {}

  [[nodiscard]] const Item* begin() const { return items_; }
  [[nodiscard]] const Item* end() const { return items_ + size_; }
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  struct Viewed {};
  List(const Item* items, std::size_t count, Viewed /*tag*/) : items_(items), size_(count) {}

  const Item* items_ = nullptr;
  std::size_t size_ = 0;
};

// Takes any integer, where a list of std::int64_t would refuse a size_t as narrowing.
struct Size {
  template <class Integer, std::enable_if_t<std::is_integral_v<Integer>, int> = 0>
  Size(Integer size) : value(static_cast<std::int64_t>(size)) {}

  std::int64_t value;
};

// As much of a C++ type as can be compared with the template's.
struct Type {
  enum class Kind : std::uint8_t {
    unknown,  // What a void* points to. It is not checked.
    boolean,
    signed_integer,
    unsigned_integer,
    floating,  // __half, float or double.
    bfloat,
    structure,  // A CUDA vector type, too.
  };

  template <class T>
  static constexpr Type of() {
    using Plain = std::remove_cv_t<T>;
    if constexpr (std::is_void_v<Plain>) {
      return {};
    } else if constexpr (std::is_enum_v<Plain>) {
      return of<std::underlying_type_t<Plain>>();
    } else if constexpr (std::is_same_v<Plain, bool>) {
      return {Kind::boolean, 1};
    } else if constexpr (std::is_integral_v<Plain>) {
      const bool is_signed = std::is_signed_v<Plain> || std::is_same_v<Plain, char>;
      return {is_signed ? Kind::signed_integer : Kind::unsigned_integer, sizeof(Plain)};
    } else if constexpr (std::is_same_v<Plain, __half>) {
      return {Kind::floating, 2};
    } else if constexpr (std::is_same_v<Plain, __nv_bfloat16>) {
      return {Kind::bfloat, 2};
    } else {
      return {std::is_floating_point_v<Plain> ? Kind::floating : Kind::structure, sizeof(Plain)};
    }
  }

  Kind kind = Kind::unknown;
  std::uint32_t bytes = 0;
};

// A buffer or a value. Pointers, numbers and structs convert to it.
struct Argument {
  static constexpr std::size_t unknown_length = SIZE_MAX;

  Argument() = default;
  Argument(std::nullptr_t) {}

  // With the number of elements, that is checked too. For a void*, it counts bytes.
  template <class T>
  Argument(T* buffer, std::size_t elements = unknown_length)
      : type(Type::of<T>()), is_const(std::is_const_v<T>), address(buffer), length(elements) {}

  // A value of up to 8 bytes is copied. A larger one must outlive the call that it is given to.
  template <class T, std::enable_if_t<std::is_class_v<T> || std::is_arithmetic_v<T> ||
                                          std::is_enum_v<T> || std::is_union_v<T>,
                                      int> = 0>
  Argument(const T& value) : type(Type::of<T>()), is_buffer(false) {
    static_assert(std::is_trivially_destructible_v<T>, "pass a container's data(), not itself");
    if constexpr (sizeof(T) <= sizeof(bits)) {
      std::memcpy(&bits, static_cast<const void*>(&value), sizeof(T));
    } else {
      address = &value;
    }
  }

  Type type;  // Of the value, or of one element.
  bool is_buffer = true;
  bool is_const = false;
  const void* address = nullptr;
  std::size_t length = unknown_length;
  std::uint64_t bits = 0;
};

// Device memory for a template's `scratch` buffers, which one run at a time may use.
struct Workspace {
  void* address = nullptr;
  std::size_t bytes = 0;
};

// Integer arithmetic on the sizes.
struct Term {
  // "constant", "size", or an operator or a function as an EXPR spells it: "+", "ceil_div", "?".
  std::string operation;
  std::int64_t value = 0;  // The constant, or the index of the size.
  std::vector<Term> operands;
};

// A buffer or a value that a caller supplies.
struct Parameter {
  enum class Role { in, out, inout, constant, value };

  std::string name;
  Role role = Role::in;
  std::string type_name;
  Type type;              // Of a CUDA vector, that of its members.
  std::size_t bytes = 0;  // Of the value, or of one element.
  // The factors of a buffer's length, as written. Empty if that has over 200 terms.
  std::vector<Term> shape;
  bool is_optional = false;  // A buffer that may be null, or a value that may be left out.
  bool has_init = false;
  bool is_partly_compared = false;  // By `compare x first count`.
};

// The GPU of the calling thread's context, or 0 if it has none.
int current_device();

// A template and what a cache holds for it. Any number of threads and GPUs may use one at once.
// It must outlive the work that it has queued, and the graphs that have captured it.
class Kernel {
 public:
  explicit Kernel(const Source& source, Options options = {});
  Kernel(Kernel&&) noexcept;
  Kernel& operator=(Kernel&&) noexcept;
  ~Kernel();

  [[nodiscard]] std::string name() const;
  // What launch() takes, in order.
  [[nodiscard]] std::vector<std::string> size_names() const;
  [[nodiscard]] std::vector<std::string> argument_names() const;
  // The same without the values that are computed from the sizes, which may all be left out.
  [[nodiscard]] std::vector<std::string> required_argument_names() const;
  // The arguments and the constants, as declared. A type of the source's own may take a compile.
  [[nodiscard]] std::vector<Parameter> parameters() const;

  // `tell` hears once that a verdict has passed only an earlier version's checks, and once that the
  // default runs because the sizes are outside a verdict's range. Set it before any other call.
  void on_notice(std::function<void(std::string_view)> tell);

  // In all of these, `sizes` are the template's, in the order declared.
  [[nodiscard]] Choice lookup(List<Size> sizes) const;
  [[nodiscard]] Explanation explain(List<Size> sizes) const;
  // Loads the code for launches at `sizes` ahead of the first, and says what workspace they need.
  [[nodiscard]] std::size_t workspace_bytes(List<Size> sizes) const;

  // Copies host data to a `constant` of the current device once `stream` has got so far, and waits.
  template <class T>
  void set_constant(std::string_view name, const T* data, std::size_t count,
                    Stream stream = nullptr) {
    set_constant(name, Argument(data, count), stream);
  }
  void set_constant(std::string_view name, const Argument& data, Stream stream = nullptr);

  // Queues one run. `arguments` are the in, out and inout buffers and the values, as declared.
  // What is written must overlap no other buffer, unless an `inplace` line allows it.
  void launch(List<Size> sizes, List<Argument> arguments, Stream stream = nullptr,
              Workspace workspace = {}) const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

struct Progress {
  enum class Stage { starting, searching, final };

  Stage stage = Stage::starting;
  std::size_t done = 0;
  std::size_t failed = 0;
  std::optional<double> total;  // Empty if the search decides for itself when to stop.
  std::optional<double> seconds_left;
  Macros best_params;
  std::optional<double> best_time_us;
};

// These mean what the options of `tuner run` do.
struct TuneOptions {
  using Seconds = std::chrono::duration<double>;

  std::filesystem::path cache;
  Device device;
  // Values that replace the template's, by name: {{"n", "1024, 1 << 20"}}.
  std::map<std::string, std::string> sizes;
  std::map<std::string, std::string> fixed;
  std::map<std::string, std::string> params;
  // Host memory, with its length, by the name of a buffer. At the size being tuned, these stand in
  // for the template's INIT and `expect`.
  std::map<std::string, Argument> inputs;
  std::map<std::string, Argument> expected;
  std::string strategy = "auto";
  std::optional<std::uint64_t> most_configurations;
  std::optional<Seconds> most_time;
  std::uint64_t seed = 0;
  std::optional<Seconds> timeout;
  bool cold_l2 = true;
  bool force = false;
  std::size_t jobs = 0;  // 0 for one on each core.
  std::filesystem::path tuner_program;

  // Both are called on the caller's thread; the first many times a second. False cancels.
  std::function<bool(const Progress&)> on_progress;
  std::function<void(std::string_view)> on_notice;

  std::vector<std::filesystem::path> data;  // Folders that replace those of the `data` line.
  std::string objective = "time";
  // With either of these, or a range among the sizes, there is a result for each variant of a rule.
  std::filesystem::path shapes;  // A workload, as a CSV file.
  std::optional<std::size_t> most_variants;
};

// One problem on one device.
struct TuneResult {
  struct Variant {
    Macros params;
    std::string status;  // As in the command's JSON: "ok", "wrong", "crashed" and so on.
    std::optional<double> time_us;
    std::string message;
  };

  std::string device;
  std::vector<std::string> size_names;
  std::vector<std::int64_t> sizes;
  Macros fixed;
  std::size_t measured = 0;
  std::size_t reused = 0;
  std::optional<Choice> best;  // Empty if no variant was right.
  std::vector<Variant> variants;
};

// Does what `tuner run` does, in worker processes. A Kernel made afterwards sees the results.
std::vector<TuneResult> tune(const Source& source, const TuneOptions& options = {});

// All that a cache holds for this version of the template, on any device, as if it had been reused.
std::vector<TuneResult> stored_results(const Source& source,
                                       const std::filesystem::path& cache = {});

// The same two, which also add an explanation of each result to `explanations`.
std::vector<TuneResult> tune(const Source& source, const TuneOptions& options,
                             std::vector<Explanation>& explanations);
std::vector<TuneResult> stored_results(const Source& source, const std::filesystem::path& cache,
                                       std::vector<Explanation>& explanations);

// A function of the caller's as the oracle, at every size and on all data, and as the baseline.
struct Reference {
  struct Bytes {
    void* address = nullptr;  // In host memory, until the function returns.
    std::size_t size = 0;
  };
  // An `inout` is in both maps, and an `optional` buffer that is null in neither.
  struct Call {
    std::vector<std::int64_t> sizes;
    Macros fixed;
    std::map<std::string, Bytes> inputs;  // Buffers, constants and values.
    std::map<std::string, Bytes> outputs;
  };

  std::string name;
  std::string key;  // Stored results are reused only for the same one.
  // Both run on the caller's thread, and throw NoResult if they have no answer for those inputs.
  std::function<void(const Call&)> compute;
  // Samples of one run's microseconds, on `copies` of the inputs in turn. It may be left empty.
  std::function<std::vector<double>(const Call&, std::size_t copies)> time;
};

struct Checks {
  std::optional<Reference> reference;
  // Whether TuneOptions::inputs are only a sample, so that finalists run on other data too.
  bool varies_inputs = false;
};

std::vector<TuneResult> tune(const Source& source, const TuneOptions& options, const Checks& checks,
                             std::vector<Explanation>& explanations);

}  // namespace tuner::runtime

#pragma GCC visibility pop
