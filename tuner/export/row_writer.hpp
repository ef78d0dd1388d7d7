#pragma once

#include "tuner/export/cpp_text.hpp"
#include "tuner/results/kernel_table.hpp"

namespace tuner {

// The initializer of a launch::ConstantRow. Its lists are added to `definitions`.
std::string write_row(const KernelTable::Row& row, Definitions& definitions);

// The initializer of a launch::Span. Empty lists take no array, which C++ would refuse.
std::string write_list(std::string_view type, const std::string& stem,
                       const std::vector<std::string>& items, Definitions& definitions);

// The members of a `Shape`, enough for every row of these tables.
std::string shape_members(std::span<const KernelTable> tables);

}  // namespace tuner
