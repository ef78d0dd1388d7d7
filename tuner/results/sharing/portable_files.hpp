#pragma once

#include <vector>

#include "storage/records.hpp"
#include "tuner/results/sharing/private_folders.hpp"

namespace tuner {

// The files of a source with no unused header, and no absolute path in a name, a directive or a
// comment. They still parse to the same template.
std::vector<storage::File> portable_files(const storage::Source& source,
                                          const PrivateFolders& folders);

}  // namespace tuner
