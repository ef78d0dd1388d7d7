#include "tuner/import/recordings/csv_recording.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>

#include "search/random.hpp"
#include "tuner/support/decode.hpp"
#include "tuner/support/error.hpp"

using namespace tuner::formats;

namespace {

// The rows as "name=value ... time|", or the error's first line.
std::string read(const std::string& bytes) {
  try {
    const Recording recording = parse_csv_recording(tuner::decode_text(bytes), "s.csv");
    std::string text;
    for (std::size_t row = 0; row < recording.rows().size(); ++row) {
      for (std::size_t i = 0; i < recording.params().size(); ++i) {
        text += fmt::format("{}={} ", recording.params()[i].name, to_text(recording.value(row, i)));
      }
      const auto time = recording.rows()[row].time_ms;
      text += time ? fmt::format("{}|", *time) : "failed|";
    }
    return text;
  } catch (const tuner::InputError& error) {
    const std::string text = error.what();
    return text.substr(0, text.find('\n'));
  }
}

}  // namespace

TEST_CASE("a recording reads the same however it was saved") {
  for (const char* saved : {
           "n,f,time_ms\n32,0.5,1.25\n64,x,\n",
           "\xef\xbb\xbfn,f,time_ms\r\n32,0.5,1.25\r\n64,x,",
           "n,f,time_ms\r32,0.5,1.25\r64,x,\r",
           "\"n\",\"f\",\"time_ms\"\n\"32\",\"0,5\",\"1,25\"\n\"64\",\"x\",\"\"\n",
           "sep=;\nn;f;time_ms\n32;0,5;1,25\n64;x;\n;;\n",
           "n\tf\ttime_ms\n32\t0.5\t125e-2\n64\tx\n",
           "My kernel\n\n n , f , Time_ms ,\n\n 32.0 , .5 , +1.25 ,\n# a note\n64,x,N/A,\n",
           ",n,f,time_ms\n0,32,0.5,1.25\n,n,f,time_ms\n1,64,x,RuntimeFailedConfig\n",
           "time_ms,n,f\n1.25,32,0.5\nNaN,64,x\n",
       }) {
    CAPTURE(saved);
    CHECK(read(saved) == "n=32 f=0.5 1.25|n=64 f=x failed|");
  }
}

TEST_CASE("UTF-16 is read in both byte orders") {
  for (const bool big_endian : {false, true}) {
    std::string bytes;
    for (const char16_t unit : std::u16string_view(u"\ufeffµ€\U0001f600\ttime_ms\n1\t2\n")) {
      bytes += static_cast<char>(big_endian ? unit >> 8 : unit);
      bytes += static_cast<char>(big_endian ? unit : unit >> 8);
    }
    CHECK(read(bytes) == "µ€\U0001f600=1 2|");
  }
}

TEST_CASE("text stays text") {
  CHECK(read("T,time_ms\n\"pair<int, \"\"a\"\">\",1.5\n\"16,16\",2\nTRUE,3\n") ==
        "T=pair<int, \"a\"> 1.5|T=16,16 2|T=true 3|");
}

TEST_CASE("a time that cannot be one is a failure, and is counted") {
  const Recording recording = parse_csv_recording("n,time_ms\n1,-1\n2,inf\n3,nan\n4,0\n5,\n", "");
  CHECK(recording.impossible_times() == 4);
  for (const auto& row : recording.rows()) CHECK_FALSE(row.time_ms);
}

TEST_CASE("a mistake is reported at its line and column") {
  const auto check = [](const std::string& text, const char* start) {
    CAPTURE(read(text));
    CHECK(read(text).starts_with(start));
  };
  check("", "s.csv:1:1: error: found no header");
  check("a,b\n1,2\n", "s.csv:1:1: error: found no header");
  check("a;Time\n1;2\n", "s.csv:1:3: error: the column 'time' has no unit");
  check("a,time_ms\n", "s.csv:1:1: error: there are no rows");
  check("a,a,time_ms\n1,2,3\n", "s.csv:1:3: error: there are two columns named 'a'");
  check("a,,time_ms\n1,2,3\n", "s.csv:1:3: error: this column has no name");
  check("a,time_ms\r\n1,2\r\n\r\n2,3 ms\r\n", "s.csv:4:3: error: the time '3 ms' is not a number");
  check("a,time_ms\n1,2,5\n", "s.csv:2:5: error: this row has 3 columns");
  check("a,b,time_ms\n1,2\n", "s.csv:2:3: error: this row has 2 columns");
  check("a,time_ms\n,2\n", "s.csv:2:1: error: 'a' has no value");
  check("a,time_ms\n1,\"2\n", "s.csv:2:3: error: this quote is never closed");
  check("a,time_ms\n\"1\"x,2\n", "s.csv:2:4: error: there is text after");
  check("a;time_ms\n1;0,5\n2;1.024\n", "s.csv:3:3: error: the time '1.024' has another decimal");
  check("a,time_ms\n" + std::string(2000, ','), "s.csv:2:1025: error: a row may have at most");
}

TEST_CASE("a summary row is refused by its label") {
  const auto check = [](const std::string& text, const std::string& place, const char* label) {
    CHECK(read(text) ==
          fmt::format("s.csv:{}: error: '{}' marks a summary row, not a configuration", place,
                      label));
  };
  check("n,time_ms\n1,3\n2,2\nMin,1\nMax,3\n", "4:1", "Min");
  check("n,time_ms\nGrand total:,9\n1,3\n2,2\n", "2:1", "Grand total:");
  check("n;time_ms\n1;0,3\n2;0,2\nMittelwert;0,25\n", "4:1", "Mittelwert");
  check("n,time_ms\n1,3\n2,2\nbest,2\nn,time_ms\n3,4\nbest,4\n", "4:1", "best");
  check("map,time_ms\ntile,3\nrow,2\nAverage,2.5\n", "4:1", "Average");
  check(",n,time_ms\n0,1,3\n1,2,2\nmean,1.5,2.5\n", "4:1", "mean");
  check("a,b,time_ms\n1,1,3\n,AVG,3\n", "3:2", "AVG");
  check("a,b,time_ms\n1,1,3\nSum,3\n", "3:1", "Sum");
}

TEST_CASE("a value that could be a summary's label stays a value") {
  for (const char* text : {"op,time_ms\nsum,2\nmin,2\nmax,2\n", "n,time_ms\n1,3\n2,2\nauto,2\n",
                           "n,m,time_ms\n1,1,3\n1,2,4\nmax,1,2\nmax,2,1\n",
                           "op,time_ms\nadd,3\nmul,2\nmax,2.7\n", "n,time_ms\n1,3\n# Min,3\n"}) {
    CAPTURE(text);
    CHECK(read(text).ends_with('|'));
  }
}

TEST_CASE("a damaged file is either read or refused with a position") {
  tuner::search::Random random(1);
  const std::string_view alphabet = "\",;\t\r\n .#1e-\xff";
  for (int round = 0; round < 2000; ++round) {
    std::string text = "a,b,time_ms\n1,\"x\",0.5\n2,y,\n";
    for (int edit = 0; edit < 3; ++edit) {
      text.replace(random.below(text.size()), random.below(2), 1,
                   alphabet[random.below(alphabet.size())]);
    }
    const std::string result = read(text);
    CHECK((result.ends_with('|') || result.starts_with("s.csv:")));
  }
}
