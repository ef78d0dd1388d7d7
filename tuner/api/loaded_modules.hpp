#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "tuner/api/build.hpp"
#include "tuner/api/context.hpp"
#include "tuner/language/template.hpp"

namespace tuner {

// What one template has in one context: its loaded builds, and the constants that they all share.
class LoadedModules {
 public:
  struct Loaded {
    std::unique_ptr<Module> module;
    std::vector<Constants::Fill> fills;
    ValueLayouts layouts;
  };

  LoadedModules(const Template& kt, std::shared_ptr<Context> context);

  [[nodiscard]] Context& context() const { return *context_; }
  // `build` must stay as and where it is from here on.
  const Loaded& load(const Build& build);

  // Changes nothing if it throws InputError.
  void set_constant(std::string_view name, const runtime::Argument& data);
  // Empty if it was never set. Unlike the others, this may be called at any time.
  [[nodiscard]] std::optional<std::size_t> constant_bytes(std::size_t buffer) const;

 private:
  struct Contents {
    runtime::Type type;
    std::string bytes;
  };

  [[nodiscard]] Address place_of(std::size_t buffer, const Contents& contents, const Build& build,
                                 Module& module) const;

  const Template& kt_;
  std::shared_ptr<Context> context_;
  std::map<const Build*, Loaded> loaded_;
  std::map<std::size_t, Contents> contents_;
  std::vector<std::atomic<std::int64_t>> bytes_set_;  // For each buffer; -1 for none.
};

}  // namespace tuner
