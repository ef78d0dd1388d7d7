#include "tuner/language/arrays/data_set.hpp"

#include <fmt/core.h>

#include <set>

#include "tuner/language/arrays/npy_header.hpp"
#include "tuner/language/limits.hpp"
#include "tuner/language/source/file_store.hpp"
#include "tuner/support/hash.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace fs = std::filesystem;

const FileData& DataSet::file(const std::string& path, const Position& where) const {
  if (const auto known = files_.find(path); known != files_.end()) return known->second;
  std::error_code ignored;
  if (!name_.empty() && !fs::is_directory(folder_, ignored)) {
    throw InputError(where, fmt::format("the data set '{}' is no folder", folder_.string()),
                     "a data set is a folder of .npy files, such as an unzipped .npz");
  }
  const fs::path whole = folder_ / path;
  return files_[path] = {file_name(whole), FileStore().read_data(whole, where), where};
}

std::int64_t DataSet::length(const std::string& path, std::optional<std::size_t> axis,
                             const Position& where) const {
  const FileData& data = file(path, where);
  const NpyArray array = read_npy_header(data);
  if (axis && *axis >= array.shape.size()) {
    fail_npy(data,
             fmt::format("has {}, so no axis {}", count_of(array.shape.size(), "dimension"), *axis),
             "axes count from 0");
  }
  return static_cast<std::int64_t>(axis ? array.shape[*axis] : array.count);
}

const std::string& DataSet::digest(const Template& kt) const {
  if (!digest_.empty() || name_.empty()) return digest_;
  Hasher hasher;
  for (const FileData* each : data_files(kt))
    hasher.add(*file(each->path, each->position).contents);
  return digest_ = hasher.hex();
}

DataSets data_sets(const Template& kt, std::span<const std::string> folders) {
  if (kt.data_folders.empty()) {
    if (folders.empty()) return {std::make_shared<DataSet>(fs::path(kt.path).parent_path(), "")};
    throw InputError(kt.name + " has no `data` line, so it takes no data sets",
                     "add `#pragma tuner data \"FOLDER\"` above the lines that name files");
  }
  if (folders.size() > limits::data_sets)
    throw InputError(fmt::format("more data sets than the limit of {}", limits::data_sets));
  std::vector<std::string> paths(folders.begin(), folders.end());
  for (const Snippet& folder : kt.data_folders) {
    if (folders.empty()) paths.push_back(folder.text);
  }
  DataSets sets;
  std::set<fs::path> seen;
  for (const std::string& path : paths) {
    std::error_code ignored;
    const fs::path whole = (fs::absolute(path, ignored) / "").lexically_normal().parent_path();
    const std::string name = whole.has_filename() ? whole.filename() : "/";
    if (seen.insert(whole).second) sets.push_back(std::make_shared<DataSet>(path, name));
  }
  return sets;
}

const FileData& file_of(const FileData& written, const Problem& problem) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): it is a part of the template.
  if (!written.is_in_data_set || !problem.data) return written;
  return problem.data->file(written.path, written.position);
}

std::vector<const FileData*> data_files(const Template& kt) {
  std::vector<const FileData*> files;
  for (const Buffer& buffer : kt.buffers) {
    for (const FileData* file :
         {std::get_if<FileData>(&buffer.init), std::get_if<FileData>(&buffer.expected)}) {
      if (file != nullptr) files.push_back(file);
    }
  }
  return files;
}

}  // namespace tuner
