#pragma once

#include <optional>
#include <string>
#include <tuner/runtime.hpp>
#include <vector>

#include "tuner/planning/planner.hpp"

namespace tuner {

// A type of the template's, ready to be compared with a caller's.
class DeclaredType {
 public:
  explicit DeclaredType(const ProbedType& type);

  // Whether memory that holds `given` may be taken as elements of this type.
  [[nodiscard]] bool is_held_by(runtime::Type given) const;
  // The usual case of that, and much quicker to tell.
  [[nodiscard]] bool is_exactly(runtime::Type given) const {
    return given.kind == kind_ && given.bytes == bytes_;
  }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  // Empty for a vector or a struct.
  [[nodiscard]] std::optional<Scalar> scalar() const { return scalar_; }

 private:
  std::string name_;
  std::size_t bytes_;
  bool is_enum_;
  runtime::Type::Kind kind_ = runtime::Type::Kind::structure;
  std::optional<Scalar> scalar_;
  std::optional<Scalar> lane_;
};

// Empty for a struct or for void.
std::optional<Scalar> scalar_of(runtime::Type type);
runtime::Type type_of(Scalar scalar);
// "float", "a struct of 12 bytes".
std::string name_of(runtime::Type type);
// Of a buffer that was given with its length.
std::size_t bytes_in(const runtime::Argument& buffer);

// The in, out and inout buffers, and the values up to that origin, as declared.
std::vector<std::string> names_in_call(const Template& kt,
                                       Value::Origin last_origin = Value::Origin::either);

// What a caller passes for one problem, in that order.
class Signature {
 public:
  Signature(const Template& kt, const Interface& interface, const Planner& planner,
            std::size_t alignment);

  [[nodiscard]] std::size_t size() const { return slots_.size(); }
  // Of every buffer, in bytes. A power of two.
  [[nodiscard]] std::size_t alignment() const { return alignment_; }
  [[nodiscard]] std::size_t slot_of(std::string_view name) const;
  [[nodiscard]] const DeclaredType& type_at(std::size_t slot) const { return slots_[slot].type; }

  // Puts each address, and each value of up to 8 bytes in its declared type, in `words`; for a
  // larger value, its address. Throws InputError; allocates nothing otherwise.
  // Returns whether the call leaves out the values that are computed from the sizes.
  bool bind(runtime::List<runtime::Argument> arguments, std::uint64_t* words) const;

 private:
  struct Slot {
    std::string name;
    Position position;
    DeclaredType type;
    bool is_buffer = false;
    bool is_written = false;
    std::size_t bytes = 0;     // Of a whole buffer.
    bool is_optional = false;  // A buffer that may be null, or a value that may be left out.
  };

  [[nodiscard]] bool takes_as_is(const Slot& slot, const runtime::Argument& given) const;
  // These go through the rest: what is right in a rarer way, and what is wrong.
  [[gnu::cold]] bool bind_in_full(runtime::List<runtime::Argument> arguments,
                                  std::uint64_t* words) const;
  [[gnu::cold, nodiscard]] std::uint64_t bind_buffer(const Slot& slot,
                                                     const runtime::Argument& given) const;
  [[gnu::cold, nodiscard]] std::uint64_t bind_value(const Slot& slot,
                                                    const runtime::Argument& given) const;
  [[nodiscard]] std::string usage() const;
  [[noreturn]] void refuse(const Slot& slot, std::string_view fault) const;

  std::string template_name_;
  std::size_t alignment_;
  std::vector<Slot> slots_;
  std::size_t required_;
};

}  // namespace tuner
