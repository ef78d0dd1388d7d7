#pragma once

#include <string>
#include <vector>

#include "tuner/capture/record/records.hpp"
#include "tuner/capture/source/kernel_source.hpp"
#include "tuner/support/scalar.hpp"

namespace tuner::capture {

// What a buffer holds.
struct Element {
  std::string type = "unsigned char";
  std::int64_t bytes = 1;
  Scalar scalar = Scalar::u8;  // What to compare it as.
  bool is_builtin = true;
  bool is_address = false;
};

Element element_of(const ProbedType& type);
Element element_of(const TensorMap& map);

// For a class that a template cannot take apart, the one kind of number in it, or else bytes.
Element checkable(const Element& element, KernelSource& source, const Variation& variation);

// A part of a Holder that is not taken apart further.
struct Member {
  enum class Kind { address, tensor_map, number, bytes };

  Kind kind = Kind::bytes;
  std::string path;  // From the holder on: ".shape.extents[1]".
  std::int64_t offset = 0;
  std::int64_t bytes = 0;
  Scalar scalar = Scalar::u8;
  std::string enum_type;
  Element element;
  std::string pointee;  // "void" takes any buffer. Empty if it is no pointer, or is not known.
};

// An argument, or a variable with addresses in it.
struct Holder {
  enum class Form {
    itself,     // Its one member is the whole of it.
    aggregate,  // Its members can be listed in braces.
    opaque,
  };

  std::string name;
  std::string type;
  std::size_t argument = 0;
  std::string variable;
  Bytes bytes;
  Form form = Form::opaque;
  std::vector<Member> members;  // By their offsets. Padding has none.

  [[nodiscard]] bool holds(const Pointer& pointer, const Member& member) const {
    return pointer.variable == variable && pointer.argument == argument &&
           std::cmp_equal(pointer.offset, member.offset);
  }
};

// Fills in the form and the members, from the type and from the addresses that were found in it.
void take_apart(Holder& holder, const ProbedType& type, const std::vector<Pointer>& pointers,
                KernelSource& source, const Variation& variation);

}  // namespace tuner::capture
