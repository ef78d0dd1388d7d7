#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "storage/records.hpp"
#include "tuner/cli/command.hpp"

namespace tuner::cli {

// A heading for each version of a template, and under it a table of its tasks.
std::string task_listing(std::span<const storage::TaskSummary> tasks);
Json task_listing_json(std::span<const storage::TaskSummary> tasks);

// "502 measurements and 1 verdict".
std::string task_totals(std::span<const storage::TaskSummary> tasks);
// 0 if there is no such file.
std::uintmax_t size_on_disk(const std::filesystem::path& path);
std::string file_size_text(std::uintmax_t bytes);

// "1 verdict", "2 verdicts".
std::string count_of(std::int64_t count, std::string_view noun);

}  // namespace tuner::cli
