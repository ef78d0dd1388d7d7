#include "tuner/import/recordings/xml_recording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/property_tree/xml_parser.hpp>
#include <map>
#include <sstream>

#include "tuner/import/recordings/time_units.hpp"
#include "tuner/support/cell_text.hpp"
#include "tuner/support/error.hpp"

namespace tuner::formats {
namespace {

using XmlTree = boost::property_tree::ptree;

// The parser recurses. This errs towards too deep: only a tag that plainly ends counts as ended.
void check_xml_depth(std::string_view text, const std::string& file) {
  constexpr int deepest = 64;
  int depth = 0;
  char quote = 0;
  bool in_tag = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view rest = text.substr(at);
    if (quote != 0 || (in_tag && (rest[0] == '"' || rest[0] == '\''))) {
      quote = quote == 0 ? rest[0] : quote == rest[0] ? '\0' : quote;
    } else if (rest.starts_with("<!--")) {
      at = std::min(text.find("-->", at), text.size());
    } else if (rest.starts_with("<!") || (rest.starts_with("<?") && depth != 0)) {
      throw InputError(fmt::format("{} is XML, but not as KTT writes its results", file));
    } else if (rest.starts_with("</") || (in_tag && rest.starts_with("/>"))) {
      depth = std::max(depth - 1, 0);
    } else if (rest[0] == '<' && !rest.starts_with("<?")) {
      in_tag = true;
      if (++depth > deepest)
        throw InputError(fmt::format("{}: XML may nest at most {} deep", file, deepest));
    } else if (rest[0] == '>') {
      in_tag = false;
    }
  }
}

XmlTree read_xml_tree(std::string text, const std::string& file) try {
  check_xml_depth(text, file);
  std::istringstream stream(std::move(text));
  XmlTree tree;
  read_xml(stream, tree, boost::property_tree::xml_parser::no_comments);
  return tree;
} catch (const boost::property_tree::xml_parser_error& error) {
  throw InputError({file, static_cast<int>(error.line())}, "this is not XML: " + error.message(),
                   {});
}

const XmlTree& child(const XmlTree& node, const std::string& path) {
  static const XmlTree none;
  return node.get_child(path, none);
}

std::string attribute(const XmlTree& node, const std::string& name) {
  return child(node, "<xmlattr>." + name).data();
}

}  // namespace

Recording parse_xml_recording(std::string text, const std::string& file) {
  const XmlTree tree = read_xml_tree(std::move(text), file);
  const XmlTree& results = child(tree, "TuningData.Results");
  const auto fail = [&](std::string_view message) {
    throw InputError(fmt::format("{}: {}", file, message));
  };
  if (results.empty()) fail("this XML holds no results of KTT");
  const std::string unit = attribute(child(tree, "TuningData.Metadata"), "TimeUnit");
  const std::optional<double> unit_ms = milliseconds_named(unit);
  if (!unit_ms) fail(fmt::format("its TimeUnit, '{}', is not a unit of time", unit));

  const XmlTree& first = results.front().second;
  std::vector<std::string> names;
  for (const auto& pair : child(first, "Configuration"))
    names.push_back(attribute(pair.second, "Name"));
  if (names.empty()) fail("its first result has no param");
  Recording recording(names);
  for (const auto& [tag, result] : results) {
    const std::size_t number = recording.rows().size() + 1;
    if (attribute(result, "KernelName") != attribute(first, "KernelName"))
      fail(fmt::format("result {} is of another kernel; save each kernel's by itself", number));
    std::map<std::string, std::string> given;
    for (const auto& pair : child(result, "Configuration"))
      given[attribute(pair.second, "Name")] = attribute(pair.second, "Value");
    std::vector<Value> values;
    for (const std::string& name : names) {
      if (!given.contains(name)) fail(fmt::format("result {} has no value for '{}'", number, name));
      values.push_back(parse_value(given[name]));
    }
    const bool is_ok = attribute(result, "Status") == "Ok";
    const std::optional<double> time = parse_real(attribute(result, "TotalDuration"));
    if (is_ok && !time) fail(fmt::format("result {} has no 'TotalDuration'", number));
    recording.add_row(std::move(values), is_ok ? std::optional(*time * *unit_ms) : std::nullopt);
  }
  return recording;
}

}  // namespace tuner::formats
