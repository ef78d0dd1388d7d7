#pragma once

#include <filesystem>

#include "tuner/workers/mpi/mpi_channel.hpp"
#include "tuner/workers/mpi/rank_resources.hpp"

namespace tuner {

// The whole work of a rank other than 0: it starts workers for rank 0 and passes their messages
// on, until it is dismissed. It reads neither the template nor the cache, and runs no variant.
void serve_rank_zero(MpiChannel& channel, const RankResources& rank_resources,
                     const std::filesystem::path& worker_program);

}  // namespace tuner
