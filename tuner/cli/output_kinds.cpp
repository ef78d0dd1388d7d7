#include "tuner/cli/output_kinds.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <vector>

#include "tuner/cli/command.hpp"
#include "tuner/support/text.hpp"

namespace tuner::cli {
namespace {

// Whether it has just those keys, and the layout that they were written in.
bool is_laid_out(const std::string& text, const Arguments& keys, int indent) {
  constexpr int deepest = 16;
  const auto shallow = [](int depth, Json::parse_event_t, Json&) { return depth < deepest; };
  const Json json = Json::parse(text, shallow, false);
  const auto has = [&](const std::string& key) { return json.contains(key); };
  return json.is_object() && json.size() == keys.size() && std::ranges::all_of(keys, has) &&
         json.dump(indent) + "\n" == text;
}

std::vector<std::string_view> flag_names_in(std::string_view line) {
  std::vector<std::string_view> flags = split(line, ' ');
  for (std::string_view& flag : flags) flag = flag.substr(0, flag.find('='));
  return flags;
}

std::size_t count_cells(std::string_view row) {
  std::size_t cells = 1;
  bool is_quoted = false;
  for (const char letter : row) {
    is_quoted = is_quoted != (letter == '"');
    if (letter == ',' && !is_quoted) ++cells;
  }
  return cells;
}

bool is_table_under(std::string_view header, std::string_view text) {
  const std::vector<std::string_view> rows = split(text, '\n');
  const auto is_result = [&, cells = count_cells(header)](std::string_view row) {
    // The end of `measured_at`, which no row that was added to sum up the others has.
    return count_cells(row) == cells && row.find("Z,") != std::string_view::npos;
  };
  return !rows.empty() && rows.front() == header &&
         std::all_of(rows.begin() + 1, rows.end(), is_result);
}

bool is_page(const std::string& text) {
  return text.starts_with("<!DOCTYPE html>\n") && text.ends_with("</script>\n</body>\n</html>\n") &&
         text.find(": tuning report</title>\n") != std::string::npos &&
         text.find(R"(<script type="application/json" id="data">)") != std::string::npos;
}

}  // namespace

OutputKind defines_kind(const std::string& text) {
  return {"a line of exported flags", Checksum::file_attribute, [text](const std::string& old) {
            return old.find('\n') + 1 == old.size() && flag_names_in(old) == flag_names_in(text);
          }};
}

OutputKind exported_json_kind() {
  return {"an export in JSON", Checksum::json_member, [](const std::string& old) {
            return is_laid_out(old, {"template", "source_key", "results"}, 2);
          }};
}

OutputKind report_kind(std::string_view format, const std::string& text) {
  if (format == "html") return {"an HTML report", Checksum::html_comment, is_page};
  if (format == "csv") {
    return {"a CSV report", Checksum::file_attribute,
            [header = text.substr(0, text.find('\n'))](const std::string& old) {
              return is_table_under(header, old);
            }};
  }
  return {"a T4 report", Checksum::json_member, [](const std::string& old) {
            return is_laid_out(old, {"schema_version", "metadata", "results"}, 1) &&
                   old.find("\n  \"template\": ") != std::string::npos;
          }};
}

}  // namespace tuner::cli
