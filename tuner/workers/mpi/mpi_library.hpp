#pragma once

#include "tuner/support/shared_library.hpp"

namespace tuner {

// $TUNER_MPI_LIBRARY, else the one that goes with the launcher of this process. Throws Unavailable.
SharedLibrary open_mpi_library();

// How many ranks that launcher says it has started; 1 if there is none.
int launched_ranks();

}  // namespace tuner
