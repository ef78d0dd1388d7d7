#pragma once

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/value_semantic.hpp>
#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>
#include "tuner/support/json.hpp"

namespace tuner::cli {

enum class ExitCode { done = 0, no_result = 1, bad_input = 2, unavailable = 3, interrupted = 130 };

using Arguments = std::vector<std::string>;

// The options of one command, with the --help and --json that all of them have.
class CommandLine {
 public:
  // `usage` follows "tuner ": "run T.kt [options]".
  CommandLine(std::string usage, std::string description);

  // Each of these stores into `target` during parse(). `name` is "size", or "output,o".
  void flag(const char* name, bool& target, const char* help);
  void option(const char* name, const char* value_name, std::string& target, const char* help);
  void option(const char* name, const char* value_name, Arguments& target, const char* help);
  void cache_option();
  // -o, for a result that otherwise goes to stdout, and --force. `-o -` leaves `target` empty.
  void output_option(const char* value_name, std::string& target, bool& force);

  // False if it only printed the help. Throws InputError.
  [[nodiscard]] bool parse(const Arguments& arguments, std::size_t least_operands,
                           std::size_t most_operands);

  [[nodiscard]] const Arguments& operands() const { return operands_; }
  [[nodiscard]] bool json() const { return json_; }
  [[nodiscard]] bool names_cache() const { return !cache_.empty(); }
  // --cache, else $TUNER_CACHE, else the user's cache folder.
  [[nodiscard]] std::filesystem::path cache_path() const;

 private:
  std::string usage_;
  std::string description_;
  boost::program_options::options_description options_;
  Arguments operands_;
  std::string cache_;
  bool json_ = false;
};

// The values of options. `option` names one in the InputError that they throw: "--seed".
std::uint64_t parse_count(std::string_view text, std::string_view option, std::uint64_t least);
double parse_seconds(std::string_view text,
                     std::string_view option);  // "500ms", "30s", "2m", "1h".

// To stdout. Throws InputError if that cannot be written.
void print(std::string_view text);
void print_json(const Json& document);
// To stderr, as "tuner: …".
void print_notice(std::string_view text);

// Each takes the arguments after its name. main() prints what they throw.
ExitCode run_command(const Arguments& arguments);
ExitCode check_command(const Arguments& arguments);
ExitCode query_command(const Arguments& arguments);
ExitCode export_command(const Arguments& arguments);
ExitCode report_command(const Arguments& arguments);
ExitCode peak_command(const Arguments& arguments);
ExitCode init_command(const Arguments& arguments);
ExitCode capture_command(const Arguments& arguments);
ExitCode import_command(const Arguments& arguments);
ExitCode devices_command(const Arguments& arguments);
ExitCode replay_command(const Arguments& arguments);
ExitCode cache_command(const Arguments& arguments);

}  // namespace tuner::cli
