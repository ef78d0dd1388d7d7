#include "tuner/cli/command.hpp"

#include <fmt/core.h>

#include <boost/program_options/parsers.hpp>
#include <boost/program_options/positional_options.hpp>
#include <boost/program_options/variables_map.hpp>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <nlohmann/json.hpp>
#include <sstream>

#include "tuner/results/locate/cache_path.hpp"
#include "tuner/support/error.hpp"
#include "tuner/support/text.hpp"

namespace tuner::cli {
namespace po = boost::program_options;
namespace {

constexpr unsigned help_width = 100;

}  // namespace

CommandLine::CommandLine(std::string usage, std::string description)
    : usage_(std::move(usage)),
      description_(std::move(description)),
      options_("Options", help_width) {}

void CommandLine::flag(const char* name, bool& target, const char* help) {
  options_.add_options()(name, po::bool_switch(&target), help);
}

void CommandLine::option(const char* name, const char* value_name, std::string& target,
                         const char* help) {
  const auto refuse_empty = [option = std::string(name)](const std::string& value) {
    if (value.empty())
      throw po::error("the value of '--" + option.substr(0, option.find(',')) + "' is empty");
  };
  options_.add_options()(name, po::value(&target)->value_name(value_name)->notifier(refuse_empty),
                         help);
}

void CommandLine::option(const char* name, const char* value_name, Arguments& target,
                         const char* help) {
  options_.add_options()(name, po::value(&target)->value_name(value_name), help);
}

void CommandLine::output_option(const char* value_name, std::string& target, bool& force) {
  const auto store = [&target](const std::string& value) {
    if (value.empty()) throw po::error("the value of '--output' is empty");
    target = value == "-" ? "" : value;
  };
  options_.add_options()("output,o",
                         po::value<std::string>()->value_name(value_name)->notifier(store),
                         "the file to write (default, or -: stdout)");
  flag("force", force, "replace that file even if something in it would be lost");
}

void CommandLine::cache_option() {
  option("cache", "PATH", cache_,
         "the cache file (default: $TUNER_CACHE, else $XDG_CACHE_HOME/tuner/cache.db)");
}

bool CommandLine::parse(const Arguments& arguments, std::size_t least_operands,
                        std::size_t most_operands) {
  bool help = false;
  flag("json", json_, "print the result as JSON");
  flag("help,h", help, "print this help");
  const std::string hint = "usage: tuner " + usage_ + "; --help lists the options";
  try {
    // An abbreviation that works today would break when an option is added.
    const int style = po::command_line_style::unix_style ^ po::command_line_style::allow_guessing;
    const auto parsed = po::command_line_parser(arguments).options(options_).style(style).run();
    operands_ = po::collect_unrecognized(parsed.options, po::include_positional);
    po::variables_map values;
    po::store(parsed, values);
    po::notify(values);
  } catch (const po::error& error) {
    throw InputError(error.what(), hint);
  }
  if (help) {
    std::ostringstream text;
    text << "Usage: tuner " << usage_ << "\n\n" << description_ << "\n\n" << options_;
    print(text.str());
    return false;
  }
  if (operands_.size() < least_operands) throw InputError("an argument is missing", hint);
  if (operands_.size() > most_operands) {
    throw InputError(fmt::format("unexpected argument '{}'", operands_[most_operands]), hint);
  }
  return true;
}

std::filesystem::path CommandLine::cache_path() const {
  return cache_.empty() ? default_cache_path() : std::filesystem::path(cache_);
}

std::uint64_t parse_count(std::string_view text, std::string_view option, std::uint64_t least) {
  std::uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc() || end != text.end() || count < least) {
    throw InputError(
        fmt::format("{} takes a whole number from {} up, not '{}'", option, least, text));
  }
  return count;
}

double parse_seconds(std::string_view text, std::string_view option) {
  constexpr double longest = 365 * 86400.0;
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  const std::string_view unit(end, text.end());
  const double scale = unit == "ms"                   ? 1e-3
                       : unit == "s" || unit.empty()  ? 1
                       : unit == "m" || unit == "min" ? 60
                       : unit == "h"                  ? 3600
                                                      : 0;
  const double seconds = number * scale;
  if (error != std::errc() || std::isnan(seconds) || seconds <= 0 || seconds > longest) {
    throw InputError(
        fmt::format("{} takes a positive time of up to a year, not '{}'", option, text),
        "write it like 500ms, 30s, 5m or 2h");
  }
  return seconds;
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw InputError(fmt::format("cannot write the output: {}", std::strerror(errno)));
  }
}

void print_json(const Json& document) {
  print(document.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
}

void print_notice(std::string_view text) {
  std::fputs(fmt::format("tuner: {}\n", text).c_str(), stderr);
}

}  // namespace tuner::cli
