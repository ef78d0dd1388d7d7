#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tuner/capture/record/recording.hpp"
#include "tuner/capture/source/kernel_source.hpp"

namespace tuner::capture {

struct CapturedFile {
  enum class Kind { data, shapes, code };

  std::string name;  // It goes beside the template.
  std::string contents;
  Kind kind = Kind::data;
};

struct Captured {
  std::string kernel;
  TemplateText written{"PINNED"};
  std::vector<CapturedFile> files;
  std::int64_t shapes = 1;
  std::vector<std::string> notes;
};

// A template for the kernel of that name, from what was recorded into `folder`. Throws NoResult if
// no launch of it was saved, and otherwise an Error that names what stood in the way.
Captured make_template(const Recording& recording, const std::string& kernel,
                       const KernelSource::Request& request, const std::filesystem::path& folder,
                       const std::filesystem::path& worker_program);

}  // namespace tuner::capture
