#include "tuner/workers/mpi/mpi.hpp"

#include <fmt/core.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "tuner/support/error.hpp"
#include "tuner/workers/mpi/mpi_library.hpp"

namespace tuner {
namespace {

// MPI 4 fixes the names in mpi.h, but not their types and values. Nearly every library follows one
// of these two, so knowing both lets one program run with whichever a cluster has.
struct OpenMpiAbi {
  using Handle = void*;
  struct Status {
    int source, tag, error, cancelled;
    std::size_t count;
  };
  static constexpr int any_source = -1;
  static Handle world(const SharedLibrary& from) { return from.find<void>("ompi_mpi_comm_world"); }
  static Handle byte(const SharedLibrary& from) { return from.find<void>("ompi_mpi_byte"); }
};

// Also that of Intel MPI, MVAPICH and Cray MPICH.
struct MpichAbi {
  using Handle = int;
  struct Status {
    int count_low, count_high, source, tag, error;
  };
  static constexpr int any_source = -2;
  static Handle world(const SharedLibrary& /*from*/) { return 0x44000000; }
  static Handle byte(const SharedLibrary& /*from*/) { return 0x4c00010d; }
};

constexpr int any_tag = -1;
constexpr int thread_serialized = 2;

template <class Function>
Function* mpi_function(const SharedLibrary& library, const char* name) {
  if (auto* function = library.find<Function>(name)) return function;
  throw Unavailable(
      fmt::format("{} is no MPI library: it has no {}", library.path().string(), name));
}

template <class Abi>
class LoadedMpi final : public Mpi {
 public:
  explicit LoadedMpi(const SharedLibrary& library) : library_(library) {
    bind(isend_, "MPI_Isend");
    bind(irecv_, "MPI_Irecv");
    bind(test_, "MPI_Test");
    bind(iprobe_, "MPI_Iprobe");
    bind(get_count_, "MPI_Get_count");
    int provided = 0;
    const int failure = load<int*, char***, int, int*>("MPI_Init_thread")(
        nullptr, nullptr, thread_serialized, &provided);
    if (failure != 0 || provided < thread_serialized) {
      throw Unavailable(library.path().string() + " cannot be started with MPI_THREAD_SERIALIZED");
    }
    load<Handle, int*>("MPI_Comm_rank")(world_, &rank_);
    load<Handle, int*>("MPI_Comm_size")(world_, &size_);
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }

  Transfer start_sending(const Envelope& envelope, const char* data) override {
    Handle request{};
    isend_(data, envelope.bytes, byte_, envelope.peer, envelope.tag, world_, &request);
    return to_transfer(request);
  }

  Transfer start_receiving(const Envelope& envelope, char* data) override {
    Handle request{};
    irecv_(data, envelope.bytes, byte_, envelope.peer, envelope.tag, world_, &request);
    return to_transfer(request);
  }

  bool is_done(Transfer transfer) override {
    Handle request{};
    std::memcpy(static_cast<void*>(&request), &transfer, sizeof(Handle));
    int done = 0;
    Status status{};
    test_(&request, &done, &status);
    return done != 0;
  }

  std::optional<Envelope> probe() override {
    int found = 0;
    Status status{};
    iprobe_(Abi::any_source, any_tag, world_, &found, &status);
    if (found == 0) return std::nullopt;
    Envelope envelope{status.source, status.tag};
    get_count_(&status, byte_, &envelope.bytes);
    return envelope;
  }

  void finalize() override { load<>("MPI_Finalize")(); }
  void abort(int exit_code) override { load<Handle, int>("MPI_Abort")(world_, exit_code); }

 private:
  using Handle = typename Abi::Handle;
  using Status = typename Abi::Status;
  template <class... Parameters>
  using Call = int (*)(Parameters...);

  template <class... Parameters>
  Call<Parameters...> load(const char* name) const {
    return mpi_function<int(Parameters...)>(library_, name);
  }

  template <class... Parameters>
  void bind(Call<Parameters...>& call, const char* name) const {
    call = load<Parameters...>(name);
  }

  static Transfer to_transfer(Handle request) {
    Transfer transfer{};
    std::memcpy(&transfer, static_cast<const void*>(&request), sizeof(Handle));
    return transfer;
  }

  SharedLibrary library_;
  Handle world_ = Abi::world(library_);
  Handle byte_ = Abi::byte(library_);
  int rank_ = 0;
  int size_ = 1;
  Call<const void*, int, Handle, int, int, Handle, Handle*> isend_ = nullptr;
  Call<void*, int, Handle, int, int, Handle, Handle*> irecv_ = nullptr;
  Call<Handle*, int*, Status*> test_ = nullptr;
  Call<int, int, Handle, int*, Status*> iprobe_ = nullptr;
  Call<const Status*, Handle, int*> get_count_ = nullptr;
};

bool follows_mpich(const SharedLibrary& library) {
  std::array<char, 8192> text{};  // The larger MPI_MAX_LIBRARY_VERSION_STRING.
  int length = 0;
  mpi_function<int(char*, int*)>(library, "MPI_Get_library_version")(text.data(), &length);
  const auto says = [&](std::string_view name) {
    return std::string_view(text.data()).find(name) != std::string_view::npos;
  };
  // MPICH can also be built with the standard ABI of MPI 5, under another file name.
  return (says("MPICH") || says("MVAPICH") || says("Intel")) &&
         !library.path().filename().string().starts_with("libmpi_abi");
}

std::unique_ptr<Mpi> start_library(const SharedLibrary& library) {
  if (OpenMpiAbi::world(library) != nullptr)
    return std::make_unique<LoadedMpi<OpenMpiAbi>>(library);
  if (follows_mpich(library)) return std::make_unique<LoadedMpi<MpichAbi>>(library);
  throw Unavailable(library.path().string() + " is of a kind that tuner does not know",
                    "use Open MPI, or a library with the ABI of MPICH");
}

}  // namespace

std::unique_ptr<Mpi> start_mpi() {
  // Cray's modules set this, and its MPI then aborts unless a library for GPUs is linked in. We
  // send only host memory.
  ::unsetenv("MPICH_GPU_SUPPORT_ENABLED");
  const SharedLibrary library = open_mpi_library();
  std::unique_ptr<Mpi> mpi = start_library(library);
  // With the wrong library, each process takes itself for rank 0 of a job of one.
  if (const int launched = launched_ranks(); mpi->size() == 1 && launched > 1) {
    throw Unavailable(fmt::format("{} ranks were started, but {} finds only this one", launched,
                                  library.path().string()),
                      "set TUNER_MPI_LIBRARY to the library that goes with the launcher; with "
                      "srun, pass --mpi=pmix or --mpi=pmi2");
  }
  return mpi;
}

}  // namespace tuner
