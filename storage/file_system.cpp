#include "storage/file_system.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>

namespace tuner::storage {
namespace {

// Those given as numbers are missing from <linux/magic.h>, or from older versions of it. The local
// ones are listed, since clusters keep finding new ways to share a folder.
constexpr auto local_types = std::to_array<std::uint32_t>({
    EXT4_SUPER_MAGIC,
    XFS_SUPER_MAGIC,
    BTRFS_SUPER_MAGIC,
    F2FS_SUPER_MAGIC,
    REISERFS_SUPER_MAGIC,
    NILFS_SUPER_MAGIC,
    ECRYPTFS_SUPER_MAGIC,
    OVERLAYFS_SUPER_MAGIC,
    TMPFS_MAGIC,
    RAMFS_MAGIC,
    0x2fc12fc1,  // ZFS
    0xca451a4e,  // bcachefs
    0x3153464a,  // JFS
});

}  // namespace

bool is_writable(const std::filesystem::path& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 &&
         (status.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) != 0 &&
         ::faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) == 0;
}

bool is_on_network(const std::filesystem::path& folder) {
  struct statfs status{};
  return ::statfs(folder.c_str(), &status) == 0 &&
         std::ranges::count(local_types, static_cast<std::uint32_t>(status.f_type)) == 0;
}

}  // namespace tuner::storage
