#pragma once

#include <tuner/runtime.hpp>

#include "tuner/results/locate/templates.hpp"

namespace tuner {

// From its text, its file or the bundled ones.
Template load_source(const runtime::Source& source, const NoticeSink& notice);

// Likewise, but a bare name that the cache knows comes first.
KeyedTemplate find_source(const runtime::Source& source, const runtime::Options& options);

}  // namespace tuner
