#pragma once

// What a template's path or name stands for, alike in the command and in the library.

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "storage/cache.hpp"
#include "tuner/language/parse.hpp"
#include "tuner/support/embedded_file.hpp"

namespace tuner {

using NoticeSink = std::function<void(std::string_view)>;

std::span<const EmbeddedFile> bundled_templates();

// The file at `path`, or else the bundled template of that name, with a notice.
Template load_template(const std::string& path, const NoticeSink& notice,
                       const SourceFlags& flags = {});

// A template and the key of its results.
struct KeyedTemplate {
  Template kt;
  std::string source_key;
};

KeyedTemplate keyed(Template kt);

// False if a file, or a bundled template's file name, answers without the cache.
bool may_be_stored(const std::string& operand);

// The one with that bare name. Where there are several, the path that it was tuned from tells them
// apart, even on a machine that lacks the file.
std::optional<KeyedTemplate> stored_template(const std::string& operand,
                                             const storage::Cache& cache,
                                             const SourceFlags& flags = {});

// As load_template(), but a stored_template() comes before the bundled ones.
KeyedTemplate find_template(const std::string& operand, const storage::Cache& cache,
                            const NoticeSink& notice, const SourceFlags& flags = {});

}  // namespace tuner
