// Stands in for Cray MPICH in a job of one rank. Like it, it aborts if asked to support GPUs.

#include <cstdio>
#include <cstdlib>
#include <string_view>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int MPI_Get_library_version(char* text, int* length) {
  constexpr std::string_view version = "MPI VERSION    : CRAY MPICH version 8.1.28.29";
  *length = static_cast<int>(version.copy(text, version.size()));
  return 0;
}

int MPI_Init_thread(int* /*count*/, char*** /*arguments*/, int required, int* provided) {
  const char* wants_gpus = std::getenv("MPICH_GPU_SUPPORT_ENABLED");
  if (wants_gpus != nullptr && std::string_view(wants_gpus) == "1") std::abort();
  std::fputs("the mock of Cray MPICH has started\n", stderr);
  *provided = required;
  return 0;
}

int MPI_Comm_rank(int /*world*/, int* rank) { return *rank = 0; }

int MPI_Comm_size(int /*world*/, int* size) {
  *size = 1;
  return 0;
}

int MPI_Iprobe(int /*source*/, int /*tag*/, int /*world*/, int* found, void* /*status*/) {
  return *found = 0;
}

int MPI_Finalize() { return 0; }

// There is nobody to talk to.
int MPI_Isend() { std::abort(); }
int MPI_Irecv() { std::abort(); }
int MPI_Test() { std::abort(); }
int MPI_Get_count() { std::abort(); }
int MPI_Abort() { std::abort(); }
}
// NOLINTEND(readability-identifier-naming)
