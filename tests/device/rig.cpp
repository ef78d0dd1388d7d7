#include "tests/device/rig.hpp"

#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>

#include "tuner/backend/cpu/cpu_device.hpp"
#include "tuner/backend/cpu/host_compiler.hpp"
#include "tuner/support/files.hpp"

namespace tuner::test {

Binary compile(const Program& program) {
  static const TemporaryFolder folder;
  static const auto compiler = make_host_compiler(folder.path());
  return compiler->compile(program);
}

Program program_of(const std::string& source, const std::vector<std::string>& kernels) {
  Program program{.source = "#line 1 \"kernel.cu\"\n" + source};
  for (const std::string& name : kernels) program.kernels.push_back('&' + name);
  return program;
}

Geometry geometry(std::int64_t blocks, std::int64_t threads, std::int64_t shared_bytes) {
  return {.grid = {blocks, 1, 1}, .block = {threads, 1, 1}, .shared_bytes = shared_bytes};
}

Rig::Rig(const Binary& binary) : kernels_(binary.kernels), device_(open_cpu_device()) {
  if (!binary.ok) throw std::runtime_error(binary.log);
  module_ = device_->load(binary.image);
}

std::optional<DeviceError> error_of(const std::function<void()>& work) {
  const TemporaryFolder folder;
  const auto report = folder.path() / "report";
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    try {
      work();
    } catch (const DeviceError& error) {
      write_file(report, static_cast<char>(error.kind()) + std::string(error.what()));
    } catch (...) {
      _exit(1);
    }
    _exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  if (status != 0) throw std::runtime_error(fmt::format("the child's status is {:#x}", status));
  if (!exists(report)) return std::nullopt;
  const std::string text = read_file(report, 1 << 20);
  return DeviceError(static_cast<DeviceError::Kind>(text[0]), text.substr(1));
}

std::string failure_of(const Program& program, const std::vector<Geometry>& geometries) {
  const Binary binary = compile(program);
  if (!binary.ok) return binary.log;
  const auto error = error_of([&] {
    Rig rig(binary);
    for (std::size_t kernel = 0; kernel < binary.kernels.size(); ++kernel) {
      for (const Geometry& each : geometries) rig.launch(kernel, each);
    }
  });
  return error ? error->what() : "";
}

}  // namespace tuner::test
