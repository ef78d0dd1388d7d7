#pragma once

#include <string>
#include <vector>

#include "tuner/capture/infer/formulas.hpp"

namespace tuner::capture {

// Writes what a launch passes, and the lines that it needs above it.
class ArgumentWriter {
 public:
  ArgumentWriter(const Replica& replica, const Formulas& formulas,
                 const std::vector<SeenLaunch>& launches,
                 const std::vector<std::string>& buffer_names, FreeNames& names)
      : replica_(replica),
        formulas_(formulas),
        launches_(launches),
        buffer_names_(buffer_names),
        names_(names) {}

  std::string argument(const Holder& holder);
  std::string braces(const Holder& holder);
  // Whether the holder's own type takes the buffers as they are declared.
  [[nodiscard]] bool takes_buffers(const Holder& holder) const;

  std::string structs;  // C++.
  std::vector<Line> lines;

 private:
  [[nodiscard]] std::optional<std::size_t> pointer_at(const Holder& holder,
                                                      const Member& member) const;
  [[nodiscard]] std::string address(std::size_t pointer) const;
  [[nodiscard]] std::string remark_on(const Holder& holder) const;
  std::string tensor_map(std::size_t pointer);
  std::string member_text(const Holder& holder, const Member& member, bool is_own_type);
  std::string mirror(const Holder& holder);

  const Replica& replica_;
  const Formulas& formulas_;
  const std::vector<SeenLaunch>& launches_;
  const std::vector<std::string>& buffer_names_;
  FreeNames& names_;
};

}  // namespace tuner::capture
