#include "tuner/backend/installed_headers.hpp"

#include <algorithm>

#include "tuner/backend/cpu/compile/stand_ins.hpp"
#include "tuner/backend/cpu/compile/toolchain.hpp"
#include "tuner/backend/cuda/nvrtc/toolkit.hpp"
#include "tuner/language/source/header_names.hpp"
#include "tuner/language/source/host_code.hpp"
#include "tuner/language/source/include_paths.hpp"
#include "tuner/language/source/outside_headers.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace fs = std::filesystem;
namespace {

cpu::Arguments folder_list_flags() { return {"-E", "-v", "-x", "c++", "/dev/null"}; }

// g++ and clang++ list them one to a line, after a space.
void add_listed_folders(std::string_view output, std::vector<fs::path>& folders) {
  bool in_list = false;
  for (const std::string_view line : split_lines(output)) {
    if (!line.starts_with(' ')) in_list = line.ends_with("search starts here:");
    if (in_list && line.starts_with(" /")) folders.emplace_back(line.substr(1));
  }
}

std::string folder_list_of_nvccs_host() {
  auto program = find_program(environment("NVCC_CCBIN"));
  if (!program) program = find_program("gcc");
  if (!program) return {};
  cpu::Arguments command = folder_list_flags();
  command.insert(command.begin(), *program);
  return run_program(std::move(command), "/").output;
}

// Any program may read a standard header, and one in these folders takes the system's place.
void add_replaced_standard_headers(const IncludePaths& paths, OutsideHeaders& headers) {
  for (const fs::path& folder : paths.folders) {
    for (const std::string_view name : standard_header_names()) {
      if (FileStore().has(folder / name)) headers.add(folder / name);
    }
  }
}

}  // namespace

std::string installed_headers_note(const Template& kt, bool is_for_cpu) {
  const bool is_for_nvcc = !is_for_cpu && kt.code.host_code;
  IncludePaths paths;
  if (is_for_cpu) {
    paths.add_host_variables();
  } else if (!needs_nvcc(kt)) {
    paths.add_nvrtc_variables();
  }
  if (is_for_nvcc) paths.add_nvcc_variables();
  OutsideHeaders headers(kt);
  for (const std::string& name : paths.forced) headers.add(name);
  add_replaced_standard_headers(paths, headers);

  const std::vector<fs::path> toolkit =
      is_for_cpu ? std::vector<fs::path>() : find_toolkit().include_folders;
  const auto is_versioned = [&](const std::string& name) {
    const auto has_it = [&](const fs::path& folder) { return FileStore().has(folder / name); };
    return is_standard_header(name) || (is_for_cpu && cpu::has_stand_in(name)) ||
           (is_cudas(name) && std::ranges::any_of(toolkit, has_it));
  };
  if (std::ranges::all_of(headers.names(), is_versioned)) return {};

  // A header that NVRTC does not find is left to nvcc.
  if (!is_for_cpu) paths.add_nvcc_variables();
  std::vector<fs::path> folders = paths.folders;
  folders.insert(folders.end(), toolkit.begin(), toolkit.end());
  if (is_for_cpu)
    add_listed_folders(cpu::Toolchain().run(folder_list_flags(), "/").output, folders);
  if (!is_for_cpu) add_listed_folders(folder_list_of_nvccs_host(), folders);
  const std::string digest = std::move(headers).digest(folders);
  return digest.empty() ? "" : ", headers " + digest.substr(0, 12);
}

}  // namespace tuner
