#pragma once

#include <filesystem>
#include <functional>
#include <set>
#include <string>
#include <string_view>

#include "storage/records.hpp"

namespace tuner {

// Takes the folders of the machine that tuned out of what goes to others.
class PrivateFolders {
 public:
  // Each notes the folders that the files are in.
  void add(const storage::Source& source);
  void add(const std::filesystem::path& file);

  // Of a path in one of these folders, the rest is left. Of any other absolute path, the file name.
  [[nodiscard]] std::string hidden_in(std::string_view text) const;
  // `assert` and line tables put file names into machine code and PTX. Nothing in it moves.
  [[nodiscard]] storage::Code hidden_in(storage::Code code) const;

 private:
  std::set<std::string, std::greater<>> folders_;  // So each comes before those that it is in.
};

}  // namespace tuner
