#pragma once

#include "tuner/tune/rule/shape_search.hpp"

namespace tuner {

// Rows for `shapes`, which were not measured, with the times of `columns` that the table's rows
// suggest. The times are relative, and there is none where a `require` fails.
std::vector<TimeTable::Row> estimated_rows(const RuleJob& job, const TimeTable& table,
                                           const std::vector<std::size_t>& columns,
                                           std::vector<Shape> shapes);

}  // namespace tuner
