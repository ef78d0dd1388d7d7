// The quick way through tuner.Kernel.__call__. The Python code works out what a call means, and a
// later call with the same form, dtypes and shapes is then run from here. Anything unusual is
// declined, so all of the module's own errors are worded in one place.

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <array>
#include <span>
#include <unordered_map>

#include "arguments.hpp"

namespace nb = nanobind;

namespace tuner::python {
namespace {

using Tensor = nb::dlpack::dltensor;

// The table of DLPack's C exchange API, as of its major version 1.
struct ExchangeApi {
  std::uint32_t major_version;
  std::uint32_t minor_version;
  const void* older_table;
  std::array<const void*, 3> owning_functions;
  int (*view)(void* array, Tensor* tensor);  // It may be null.
  int (*current_stream)(std::int32_t device_type, std::int32_t device_id, void** stream);
};

bool is_contiguous(const Tensor& tensor) {
  std::int64_t stride = 1;
  for (int axis = tensor.ndim - 1; axis >= 0 && tensor.strides != nullptr; --axis) {
    if (tensor.shape[axis] != 1 && tensor.strides[axis] != stride) return false;
    stride *= tensor.shape[axis];
  }
  return true;
}

void* address_of(const Tensor& tensor) {
  return static_cast<char*>(tensor.data) + tensor.byte_offset;
}

// On the stack, since a heap allocation would be a noticeable share of a call.
template <class Item, std::size_t capacity>
class Few {
 public:
  void add(const Item& item) {
    if (size_ < capacity) items_[size_] = item;
    ++size_;
  }
  [[nodiscard]] bool has_overflowed() const { return size_ > capacity; }
  [[nodiscard]] std::span<const Item> items() const { return {items_.data(), size_}; }

 private:
  std::array<Item, capacity> items_;
  std::size_t size_ = 0;
};

// What a call passes.
struct Given {
  struct Item {
    PyObject* object;
    const void* address;  // Of a tensor's elements.
  };

  [[nodiscard]] std::string_view key() const {
    return {reinterpret_cast<const char*>(form.items().data()), form.items().size_bytes()};
  }

  Few<std::int64_t, 512> form;  // All but the addresses and the values.
  Few<Item, 64> items;
  const ExchangeApi* api = nullptr;
  nb::dlpack::device device;
};

// What the Python code made of a call.
struct Meaning {
  struct Source {
    std::size_t given = 0;  // An index of Given::items.
    nb::object allocate;    // If there is this, it makes an output instead.
  };

  std::vector<runtime::Size> sizes;
  std::vector<runtime::Argument> arguments;
  std::vector<Source> sources;       // For each of them.
  std::vector<std::size_t> written;  // Indices of Given::items.
  nb::object allocate_workspace;
  std::size_t workspace_bytes = 0;
};

class RepeatedCalls {
 public:
  explicit RepeatedCalls(nb::object kernel)
      : kernel_object_(std::move(kernel)), kernel_(nb::cast<runtime::Kernel*>(kernel_object_)) {
    // Sizes count down from -1, and arguments up from 0.
    for (const std::string& name : kernel_->size_names())
      names_[name.c_str()] = -1 - static_cast<std::int64_t>(names_.size());
    for (const std::string& name : kernel_->argument_names()) names_[name.c_str()] = names_.size();
  }

  // Tensors of exactly this type are read through `capsule`, which does not tell of views that
  // are negated or conjugated. Two functions do, and the third takes those that a run writes.
  void accept(nb::handle type, const nb::capsule& capsule, nb::object is_negated,
              nb::object is_conjugated, nb::object note_writes) {
    note_writes_ = std::move(note_writes);
    const auto* api =
        static_cast<const ExchangeApi*>(PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
    if (api == nullptr) throw nb::python_error();
    if (api->major_version == 1 && api->view != nullptr && library_of(type) == nullptr)
      libraries_.push_back(
          {nb::borrow(type), api, std::move(is_negated), std::move(is_conjugated)});
  }

  // Each source is an index among what is given, or a function that makes that argument.
  void remember(const nb::tuple& in_order, const nb::dict& by_name,
                const std::vector<std::int64_t>& sizes, const nb::list& arguments,
                const nb::list& sources, const std::vector<std::size_t>& written,
                std::optional<nb::object> allocate_workspace, std::size_t workspace_bytes) {
    Given given;
    if (!read(in_order, by_name, given)) return;
    Meaning meaning{.sizes = {sizes.begin(), sizes.end()},
                    .written = written,
                    .allocate_workspace = std::move(allocate_workspace).value_or(nb::none()),
                    .workspace_bytes = workspace_bytes};
    for (const nb::handle each : arguments) meaning.arguments.push_back(argument_from(each));
    for (const nb::handle each : sources) {
      meaning.sources.push_back(nb::isinstance<nb::int_>(each)
                                    ? Meaning::Source{nb::cast<std::size_t>(each)}
                                    : Meaning::Source{0, nb::borrow(each)});
    }
    // Bounds the memory of a program whose shapes never repeat.
    constexpr std::size_t most_meanings = 16384;
    if (meanings_.size() == most_meanings) meanings_.clear();
    meanings_[std::string(given.key())] = std::make_shared<const Meaning>(std::move(meaning));
  }

  // Returns what tuner.Kernel does, or NotImplemented if nothing has been done.
  nb::object run(const nb::tuple& in_order, const nb::dict& by_name) {
    Given given;
    const auto found =
        read(in_order, by_name, given) ? meanings_.find(given.key()) : meanings_.end();
    if (found == meanings_.end()) return nb::not_implemented();
    // Other threads run meanwhile, and may empty the map.
    const std::shared_ptr<const Meaning> meaning = found->second;
    void* stream = nullptr;
    if (const auto [type, gpu] = given.device; type != nb::device::cpu::value) {
      if (gpu != runtime::current_device()) return nb::not_implemented();
      if (given.api->current_stream(type, gpu, &stream) != 0) throw nb::python_error();
    }
    return launch(*meaning, given, static_cast<runtime::Stream>(stream));
  }

 private:
  struct Library {
    nb::object type;
    const ExchangeApi* api;
    nb::object is_negated;
    nb::object is_conjugated;
  };
  struct KeyHash : std::hash<std::string_view> {
    using is_transparent = void;  // NOLINT(readability-identifier-naming): the standard's name.
  };
  // Below 0, since a tensor's entry starts with its number of axes.
  enum Tag : std::int8_t { none = -1, number = -2, named = -3 };

  [[nodiscard]] const Library* library_of(nb::handle type) const {
    const auto found = std::ranges::find_if(
        libraries_, [&](const Library& library) { return library.type.is(type); });
    return found == libraries_.end() ? nullptr : &*found;
  }

  bool read(const nb::tuple& in_order, const nb::dict& by_name, Given& given) const {
    if (libraries_.empty()) return false;
    for (const nb::handle each : in_order) {
      if (!read_argument(each, given)) return false;
    }
    for (const auto [name, each] : by_name) {
      const nb::handle index = PyDict_GetItem(names_.ptr(), name.ptr());
      if (!index) return false;
      const auto place = nb::cast<std::int64_t>(index);
      given.form.add(named);
      given.form.add(place);
      if (!(place < 0 ? read_size(each, given) : read_argument(each, given))) return false;
    }
    return given.api != nullptr && !given.form.has_overflowed() && !given.items.has_overflowed();
  }

  static bool read_size(nb::handle size, Given& given) {
    std::int64_t value = 0;
    if (!nb::try_cast(size, value, false)) return false;
    given.form.add(value);
    given.items.add({size.ptr(), nullptr});
    return true;
  }

  bool read_argument(nb::handle object, Given& given) const {
    if (const Library* library = library_of(object.type()))
      return read_tensor(*library, object, given);
    std::int64_t integer = 0;
    const bool is_number = nb::isinstance<nb::float_>(object) ||
                           nb::isinstance<nb::bool_>(object) ||
                           (nb::isinstance<nb::int_>(object) && nb::try_cast(object, integer));
    given.form.add(is_number ? number : none);
    given.items.add({object.ptr(), nullptr});
    return is_number || object.is_none();
  }

  static bool read_tensor(const Library& library, nb::handle object, Given& given) {
    Tensor tensor;
    if (library.api->view(object.ptr(), &tensor) != 0) {
      PyErr_Clear();
      return false;
    }
    const bool is_complex = tensor.dtype.code == static_cast<int>(nb::dlpack::dtype_code::Complex);
    if (library.is_negated(object).is(Py_True) ||
        (is_complex && library.is_conjugated(object).is(Py_True)))
      return false;
    given.form.add(tensor.ndim);
    given.form.add((tensor.dtype.lanes << 16) | (tensor.dtype.code << 8) | tensor.dtype.bits);
    given.form.add(tensor.device.device_type);
    given.form.add(tensor.device.device_id);
    for (int axis = 0; axis < tensor.ndim; ++axis) given.form.add(tensor.shape[axis]);
    given.items.add({object.ptr(), address_of(tensor)});
    given.api = library.api;
    given.device = tensor.device;
    return is_contiguous(tensor);
  }

  static void* address_of_new(const nb::object& object, const ExchangeApi& api) {
    Tensor tensor;
    if (api.view(object.ptr(), &tensor) != 0) throw nb::python_error();
    return address_of(tensor);
  }

  nb::object launch(const Meaning& meaning, const Given& given, runtime::Stream stream) const {
    std::vector<runtime::Argument> arguments = meaning.arguments;
    std::vector<nb::object> outputs;
    for (std::size_t at = 0; at < arguments.size(); ++at) {
      const Meaning::Source& source = meaning.sources[at];
      if (source.allocate) {
        arguments[at].address = address_of_new(outputs.emplace_back(source.allocate()), *given.api);
      } else if (arguments[at].is_buffer) {
        arguments[at].address = given.items.items()[source.given].address;
      } else {
        arguments[at] = argument_from(given.items.items()[source.given].object);
      }
    }
    nb::object memory;
    runtime::Workspace workspace;
    if (meaning.workspace_bytes != 0) {
      memory = meaning.allocate_workspace();
      workspace = {address_of_new(memory, *given.api), meaning.workspace_bytes};
    }
    {
      const nb::gil_scoped_release released;
      kernel_->launch(meaning.sizes, arguments, stream, workspace);
    }
    for (const std::size_t at : meaning.written)
      note_writes_(nb::make_tuple(nb::handle(given.items.items()[at].object)));
    if (outputs.size() > 1) return nb::tuple(nb::cast(outputs));
    return outputs.empty() ? nb::none() : outputs.front();
  }

  nb::object kernel_object_;
  const runtime::Kernel* kernel_;
  nb::dict names_;
  nb::object note_writes_;
  std::vector<Library> libraries_;
  std::unordered_map<std::string, std::shared_ptr<const Meaning>, KeyHash, std::equal_to<>>
      meanings_;
};

}  // namespace

void bind_repeated_calls(nb::module_& module) {
  nb::class_<RepeatedCalls>(module, "RepeatedCalls")
      .def(nb::init<nb::object>())
      .def("accept", &RepeatedCalls::accept)
      .def("remember", &RepeatedCalls::remember)
      .def("run", &RepeatedCalls::run);
}

}  // namespace tuner::python
