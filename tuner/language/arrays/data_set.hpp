#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tuner/language/template.hpp"

namespace tuner {

// A folder of .npy files, each read when it is first needed. The functions throw InputError.
class DataSet {
 public:
  DataSet(std::filesystem::path folder, std::string name)
      : folder_(std::move(folder)), name_(std::move(name)) {}

  // Empty for the template's own folder, which stands in where there is no `data` line.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const FileData& file(const std::string& path, const Position& where) const;
  // The number of elements, or the extent along one axis.
  [[nodiscard]] std::int64_t length(const std::string& path, std::optional<std::size_t> axis,
                                    const Position& where) const;
  // Of the files that the template takes from it.
  [[nodiscard]] const std::string& digest(const Template& kt) const;

 private:
  std::filesystem::path folder_;
  std::string name_;
  mutable std::map<std::string, FileData> files_;
  mutable std::string digest_;
};

using DataSets = std::vector<std::shared_ptr<const DataSet>>;

// Those of --data, else those of the `data` line, else the template's folder.
DataSets data_sets(const Template& kt, std::span<const std::string> folders);

// What a `file(…)` means for one problem.
const FileData& file_of(const FileData& written, const Problem& problem);

// Every `file(…)` of the template.
std::vector<const FileData*> data_files(const Template& kt);

}  // namespace tuner
