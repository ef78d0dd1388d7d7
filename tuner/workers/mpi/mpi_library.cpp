#include "tuner/workers/mpi/mpi_library.hpp"

#include <fmt/core.h>

#include <charconv>
#include <vector>

#include "tuner/support/error.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

// Open MPI's launcher needs Open MPI. A launcher that speaks PMI-1 or PMI-2 most likely serves
// MPICH's family, and one that speaks only PMIx, Open MPI.
std::vector<std::string> library_names() {
  const std::string open_mpi = "libmpi.so.40";
  if (!environment("OMPI_COMM_WORLD_SIZE").empty()) return {open_mpi};
  std::vector<std::string> names = {"libmpi.so.12", "libmpich.so.12", "libmpi_cray.so.12",
                                    "libmpi_gnu.so.12"};
  names.insert(environment("PMI_RANK").empty() ? names.begin() : names.end(), open_mpi);
  return names;
}

// A conda environment or a module may put its mpiexec on the PATH, and tell the loader nothing.
std::optional<std::filesystem::path> installation_on_path() {
  const std::string folders = replace_all(environment("PATH"), ":", "\n");
  for (const std::filesystem::path folder : split_lines(folders)) {
    std::error_code missing;
    const auto launcher = std::filesystem::canonical(folder / "mpiexec", missing);
    if (folder.is_absolute() && !missing) return launcher.parent_path().parent_path();
  }
  return std::nullopt;
}

// Cray names its library after the compiler, as in libmpi_gnu_123.so.12. Its module says where.
std::vector<std::string> cray_libraries() {
  std::vector<std::string> libraries;
  for (const char* variable : {"CRAY_MPICH_DIR", "MPICH_DIR"}) {
    const std::filesystem::path root = environment(variable);
    if (root.empty()) continue;
    std::error_code missing;
    for (const auto& file : std::filesystem::directory_iterator(root / "lib", missing)) {
      const std::string name = file.path().filename();
      if (name.starts_with("libmpi_") && name.ends_with(".so.12")) libraries.push_back(file.path());
    }
  }
  return libraries;
}

}  // namespace

SharedLibrary open_mpi_library() {
  std::string reason;
  if (const std::string chosen = environment("TUNER_MPI_LIBRARY"); !chosen.empty()) {
    if (const auto library = SharedLibrary::open(chosen, reason)) return *library;
    throw Unavailable("cannot load TUNER_MPI_LIBRARY: " + reason);
  }
  const std::vector<std::string> names = library_names();
  std::vector<std::string> candidates;
  if (environment("OMPI_COMM_WORLD_SIZE").empty()) candidates = cray_libraries();
  if (const auto installation = installation_on_path()) {
    for (const std::string& name : names) {
      for (const char* folder : {"lib", "lib64"})
        candidates.push_back(*installation / folder / name);
    }
  }
  candidates.insert(candidates.end(), names.begin(), names.end());
  for (const std::string& candidate : candidates) {
    if (const auto library = SharedLibrary::open(candidate, reason)) return *library;
  }
  throw Unavailable(
      fmt::format("--mpi needs an MPI library, and none can be loaded ({})", join(names, ", ")),
      "install Open MPI or MPICH, or load its module, or set TUNER_MPI_LIBRARY to its path");
}

int launched_ranks() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const std::string text = environment(name);
    int count = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), count).ec == std::errc())
      return count;
  }
  return 1;
}

}  // namespace tuner
