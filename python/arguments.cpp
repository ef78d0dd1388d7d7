// From Python's values and arrays to libtuner's arguments.

#include "arguments.hpp"

#include <nanobind/ndarray.h>

#include <algorithm>

namespace nb = nanobind;

namespace tuner::python {
namespace {

using runtime::Argument;
using runtime::Type;

Argument struct_from(const nb::bytes& bytes) {
  Argument value;
  value.is_buffer = false;
  value.type = {Type::Kind::structure, static_cast<std::uint32_t>(bytes.size())};
  value.address = bytes.data();
  std::memcpy(&value.bits, bytes.data(), std::min(bytes.size(), sizeof(value.bits)));
  return value;
}

// An array of any library, whose memory this keeps alive.
struct Imported {
  nb::ndarray<nb::ro> array;
  bool is_read_only = true;
};

Imported import_array(nb::handle array) {
  if (nb::ndarray<> writable; nb::try_cast(array, writable, false))
    return {nb::ndarray<nb::ro>(writable), false};
  return {nb::cast<nb::ndarray<nb::ro>>(array, false)};
}

Type::Kind kind_of(nb::dlpack::dtype type) {
  using Code = nb::dlpack::dtype_code;
  if (type.lanes != 1) return Type::Kind::structure;
  switch (static_cast<Code>(type.code)) {
    case Code::Bool:
      return Type::Kind::boolean;
    case Code::Int:
      return Type::Kind::signed_integer;
    case Code::UInt:
      return Type::Kind::unsigned_integer;
    case Code::Float:
      return Type::Kind::floating;
    case Code::Bfloat:
      return Type::Kind::bfloat;
    default:
      return Type::Kind::structure;
  }
}

nb::tuple tuple_of(const std::int64_t* numbers, std::size_t count) {
  nb::list list;
  for (std::size_t at = 0; at < count; ++at) list.append(numbers[at]);
  return nb::tuple(list);
}

}  // namespace

Argument buffer_from(const nb::tuple& array) {
  Argument buffer;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): array libraries give addresses as integers.
  buffer.address = reinterpret_cast<const void*>(nb::cast<std::uintptr_t>(array[0]));
  buffer.length = nb::cast<std::size_t>(array[1]);
  buffer.type = {nb::cast<Type::Kind>(array[2]), nb::cast<std::uint32_t>(array[3])};
  buffer.is_const = nb::cast<bool>(array[4]);
  return buffer;
}

// An integer has the type that it would have as a literal in C++.
Argument argument_from(nb::handle given) {
  if (given.is_none()) return nullptr;
  if (nb::isinstance<nb::float_>(given)) return nb::cast<double>(given);
  if (nb::isinstance<nb::bool_>(given)) return nb::cast<bool>(given);
  if (nb::isinstance<nb::tuple>(given)) return buffer_from(nb::borrow<nb::tuple>(given));
  if (nb::isinstance<nb::bytes>(given)) return struct_from(nb::borrow<nb::bytes>(given));
  if (int number = 0; nb::try_cast(given, number)) return number;
  if (std::int64_t number = 0; nb::try_cast(given, number)) return number;
  return nb::cast<std::uint64_t>(given);
}

void bind_dlpack(nb::module_& module) {
  nb::class_<Imported>(module, "Imported")
      .def_ro("is_read_only", &Imported::is_read_only)
      .def_prop_ro(
          "address",
          [](const Imported& each) { return reinterpret_cast<std::uintptr_t>(each.array.data()); })
      .def_prop_ro("kind", [](const Imported& each) { return kind_of(each.array.dtype()); })
      .def_prop_ro(
          "item_bits",
          [](const Imported& each) { return each.array.dtype().bits * each.array.dtype().lanes; })
      .def_prop_ro(
          "shape",
          [](const Imported& each) { return tuple_of(each.array.shape_ptr(), each.array.ndim()); })
      .def_prop_ro("strides", [](const Imported& each) {
        return tuple_of(each.array.stride_ptr(), each.array.ndim());
      });
  module.def("import_array", &import_array);
}

}  // namespace tuner::python
