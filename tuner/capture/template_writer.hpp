#pragma once

#include "tuner/capture/capture.hpp"
#include "tuner/capture/infer/formulas.hpp"

namespace tuner::capture {

// The first launch is the replica's. `folder` is where the template will be.
Captured write_template(const Replica& replica, const KernelSource& source, FoundParams found,
                        std::vector<SeenLaunch> launches, const std::filesystem::path& folder);

}  // namespace tuner::capture
