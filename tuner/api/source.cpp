#include "tuner/api/source.hpp"

#include "tuner/language/parse.hpp"
#include "tuner/results/locate/cache_path.hpp"

namespace tuner {
namespace {

// "scale" of "ops::scale<float>".
std::string unqualified(const std::string& kernel) {
  const std::string name = kernel.substr(0, kernel.find('<'));
  return name.substr(name.rfind(':') + 1);
}

// A template is named after its file's stem, so the text is read again once its kernel is known.
Template parse_unnamed(const std::string& text) {
  const Template first = parse_text(text, "<text>");
  return parse_text(text, unqualified(first.launches.front().kernel.text) + ".<text>");
}

}  // namespace

Template load_source(const runtime::Source& source, const NoticeSink& notice) {
  return source.text ? parse_unnamed(*source.text) : load_template(source.path, notice);
}

// If the cache is of no use, the look-up will say why.
KeyedTemplate find_source(const runtime::Source& source, const runtime::Options& options) {
  try {
    if (!source.text && may_be_stored(source.path)) {
      const storage::Cache cache(options.cache.empty() ? default_cache_path() : options.cache,
                                 storage::Cache::Access::read);
      if (auto stored = stored_template(source.path, cache)) return std::move(*stored);
    }
  } catch (const storage::CacheError&) {
    if (options.on_miss == runtime::OnMiss::fail) throw;
  }
  return keyed(load_source(source, [](std::string_view) {}));
}

}  // namespace tuner
