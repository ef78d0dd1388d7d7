#pragma once

#include <filesystem>
#include <span>

#include "storage/cache.hpp"
#include "storage/sqlite.hpp"

namespace tuner::storage {

// Of two records with one identity it keeps that of the later checks, else a fault, else the newer,
// else the greater. So a merge can be repeated.
MergeCounts merge_files(Connection& db, std::span<const std::filesystem::path> paths);

// Earlier versions made a record for each figure that a driver gave for one model's memory. The
// second merges the results of such records under one of them.
bool has_model_twice(Connection& db);
void unite_models(Connection& db);

}  // namespace tuner::storage
