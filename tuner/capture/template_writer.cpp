#include "tuner/capture/template_writer.hpp"

#include <fmt/core.h>

#include "tuner/capture/argument_writer.hpp"
#include "tuner/capture/record/symbol_names.hpp"
#include "tuner/language/syntax/wording.hpp"

namespace tuner::capture {
namespace {

std::string as_npy(const std::string& bytes, const Element& element) {
  const Scalar scalar = element.scalar;
  const bool has_dtype = element.is_builtin && scalar != Scalar::bf16;
  const std::size_t item = has_dtype ? size_of(scalar) : element.bytes;
  const char kind = !has_dtype || scalar >= Scalar::e4m3 ? 'V'
                    : scalar == Scalar::boolean          ? 'b'
                    : is_floating(scalar)                ? 'f'
                    : limits_of(scalar).first < 0        ? 'i'
                                                         : 'u';
  const std::string layout =
      fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({},), }}",
                  kind == 'V' || item == 1 ? '|' : '<', kind, item, bytes.size() / item);
  using namespace std::string_literals;
  return "\x93NUMPY\1\0\x76\0"s + fmt::format("{:117}\n", layout) + bytes;
}

std::string values_of(const FoundParam& param, const KernelLaunch& launch) {
  const bool is_whole_block = param.value == launch.block_threads() && param.block[0] == 1;
  std::set<std::int64_t> values = {param.value};
  for (std::int64_t each = 32; is_whole_block && each <= 1024; each *= 2) values.insert(each);
  for (const std::int64_t factor : {2, 4}) {
    if (is_whole_block) break;
    values.insert(param.value * factor);
    if (param.value % factor == 0) values.insert(param.value / factor);
  }
  if (param.value == 1) values.insert(8);
  if (param.kind == FoundParam::Kind::block && !is_whole_block) {
    values = {param.value};
    for (std::int64_t each = 1; each <= 32; each *= 2)
      values.insert(param.place == 0 ? 8 * each : each);
  }
  std::vector<std::string> texts;
  texts.reserve(values.size());
  for (const std::int64_t each : values) texts.push_back(std::to_string(each));
  return join(texts, ", ");
}

std::string last_part(const std::string& name) { return name.substr(name.rfind(':') + 1); }

class TemplateWriter {
 public:
  TemplateWriter(const Replica& replica, const KernelSource& source, FoundParams found,
                 std::vector<SeenLaunch> launches)
      : replica_(replica),
        source_(source),
        found_(std::move(found)),
        launches_(std::move(launches)),
        variation_(replica.variation),
        names_(source.macros) {
    result_.kernel = source_name(replica.snapshot.launch.symbol);
    result_.notes = replica.notes;
  }

  Captured write(const std::filesystem::path& folder) {
    name_params();
    name_buffers();
    choose_formulas();
    ArgumentWriter arguments(replica_, formulas_, launches_, buffer_names_, names_);
    const Line launch = launch_line(arguments);
    for (std::size_t index = 0; index < buffer_names_.size(); ++index) add_buffer(index, arguments);

    TemplateText& out = result_.written;
    out.text = fmt::format(
        "// Tunes {}. Written by `tuner capture`, from a launch in the running program.\n\n",
        result_.kernel);
    source_.write_includes(out, variation_, folder, macro_lines_);
    out.text += "\n";
    if (const std::string code = code_ + arguments.structs; !code.empty()) out.text += code + "\n";
    write_sizes();
    for (const auto* lines : {&param_lines_, &formulas_.params, &formulas_.requirements, &data_,
                              &arguments.lines, &held_, &before_})
      out.add_all(*lines);
    out.add(launch);
    out.add_all(after_);
    out.add_all(checks_);
    for (SourceFile& file : source_.side_files(variation_))
      result_.files.push_back({file.name, std::move(file.text), CapturedFile::Kind::code});
    add_notes();
    return std::move(result_);
  }

 private:
  void name_params() {
    const KernelLaunch& launch = launches_[0].launch;
    for (const auto& [name, value] : variation_.macros) names_.reserve(name);
    for (FoundParam& param : found_.params) {
      using Kind = FoundParam::Kind;
      if (param.kind == Kind::macro) {
        names_.reserve(param.name);
        variation_.macros[param.name] = param.value;
      } else {
        param.name = param.kind == Kind::block ? names_.take(param.name, source_.identifiers)
                                               : names_.take(param.name);
      }
      if (param.kind == Kind::template_argument)
        variation_.template_arguments[param.place] = param.name;
      const Line line{fmt::format("param {} = {} default {}", param.name, values_of(param, launch),
                                  param.value)};
      if (param.kind == Kind::macro) {
        macro_lines_[param.name] = line;
      } else {
        param_lines_.push_back(line);
      }
    }
    for (const char* name : {"PER_BLOCK", "BLOCKS"}) {
      if (source_.identifiers.contains(name)) names_.reserve(name);
    }
  }

  void name_buffers() {
    for (const FoundBuffer& buffer : replica_.layout.buffers)
      names_.reserve(last_part(buffer.variable()));
    for (const FoundBuffer& buffer : replica_.layout.buffers) {
      if (const std::string name = last_part(buffer.variable()); !name.empty()) {
        buffer_names_.push_back(buffer.place.is_output ? names_.take(name + "_copy") : name);
        continue;
      }
      const auto [holder, member] =
          replica_.place_of(replica_.snapshot.launch.pointers[buffer.first_pointer]);
      buffer_names_.push_back(names_.take(*holder, *member));
    }
  }

  void choose_formulas() {
    std::string obstacle;
    auto formulas = find_formulas(replica_, found_, launches_, buffer_names_, names_, obstacle);
    if (!formulas) {
      result_.notes.push_back(fmt::format(
          "the other launches are left out, since no formula gives {} in all of them", obstacle));
      launches_.resize(1);
      formulas = find_formulas(replica_, found_, launches_, buffer_names_, names_, obstacle);
    }
    formulas_ = std::move(formulas).value();
  }

  Line launch_line(ArgumentWriter& arguments) {
    const KernelLaunch& seen = launches_[0].launch;
    LaunchText launch = formulas_.launch;
    launch.kernel = source_.kernel();
    launch.template_arguments = variation_.template_arguments;
    for (const Holder& holder : replica_.holders) {
      if (holder.variable.empty()) launch.arguments.push_back(arguments.argument(holder));
    }
    if (seen.is_cooperative) launch.attributes.emplace_back("cooperative");
    if (const auto [x, y, z] = seen.cluster; x * y * z > 1)
      launch.attributes.push_back(fmt::format("cluster({}, {}, {})", x, y, z));
    if (seen.is_dependent) launch.attributes.emplace_back("dependent");
    if (seen.carveout >= 0) launch.attributes.push_back(fmt::format("carveout({})", seen.carveout));

    std::vector<std::string> extents = launch.block;
    std::erase(extents, "1");
    const auto moves_block = [](const FoundParam& param) {
      return param.block != FoundParam::Powers{};
    };
    const auto moving = std::ranges::find_if(found_.params, moves_block);
    if (moving != found_.params.end() && !(extents == std::vector{moving->name})) {
      const std::string threads = join(extents, " * ");
      formulas_.requirements.push_back(
          {fmt::format("require {0} >= {1} && {0} <= 1024", threads,
                       std::min<std::int64_t>(seen.block_threads(), 32))});
    }
    return {launch.directive(),
            found_.refused.empty()
                ? ""
                : fmt::format("with {} halved or doubled, no launch gave the program's results",
                              listing(found_.refused))};
  }

  std::string file_of(const std::string& name, const FoundBuffer& buffer, const Placement& place,
                      Moment moment) {
    std::string bytes = replica_.saved(place, moment);
    // It may hold the result of an earlier launch.
    if (moment == Moment::before && place.is_poisoned)
      std::fill_n(bytes.begin(), std::min(place.bytes, buffer.place.bytes), 0);
    if (moment == Moment::after && bytes.find_first_not_of('\0') == std::string::npos)
      result_.notes.push_back(fmt::format(
          "{} came out all zeros, which checks little; --skip N takes a later launch", name));
    const std::string file =
        source_.side_file(name + (moment == Moment::after ? ".expected.npy" : ".npy"));
    result_.files.push_back({file, as_npy(bytes, buffer.element)});
    return fmt::format("file(\"{}\")", file);
  }

  // A template checks only buffers, so the variable is set from one and read back into it.
  void add_copies(const std::string& name, const FoundBuffer& buffer) {
    for (const bool is_setter : {true, false}) {
      const std::string kernel = names_.take(
          (is_setter ? "set_" : "get_") + last_part(buffer.variable()), source_.identifiers);
      code_ += fmt::format(
          "__global__ void {0}({1}* copy_) {{\n  const size_t at_ = blockIdx.x * "
          "size_t(blockDim.x) + threadIdx.x;\n"
          "  {1}* own_ = ({1}*)&{2};\n  if (at_ < {3}) {4};\n}}\n",
          kernel, buffer.element.type, buffer.variable(), buffer.place.bytes / buffer.element.bytes,
          is_setter ? "own_[at_] = copy_[at_]" : "copy_[at_] = own_[at_]");
      (is_setter ? before_ : after_)
          .push_back({fmt::format("launch {}<<<{}, 256>>>({})", kernel,
                                  (buffer.place.bytes / buffer.element.bytes + 255) / 256, name),
                      is_setter ? fmt::format(
                                      "the kernel writes {}, so the times include two small copies",
                                      buffer.variable())
                                : ""});
    }
  }

  void add_checks(const std::string& name, const FoundBuffer& buffer, const Placement& place) {
    checks_.push_back(
        {fmt::format("expect {} = {}", name, file_of(name, buffer, place, Moment::after))});
    if (place.unordered_bytes != 0) checks_.push_back({fmt::format("compare {} unordered", name)});
    const std::size_t width = size_of(place.scalar);
    const double usual = width == 8 ? 1e-12 : width == 4 ? 1e-5 : 1e-2;
    if (const double allowed = 4 * buffer.difference.error; allowed > usual) {
      checks_.push_back({fmt::format("tolerance {} rel {:.2g} abs {:.2g}", name, allowed,
                                     allowed * buffer.difference.typical),
                         "four times what another order of the arithmetic changed"});
    }
  }

  void add_buffer(std::size_t index, ArgumentWriter& arguments) {
    const FoundBuffer& buffer = replica_.layout.buffers[index];
    const std::string& name = buffer_names_[index];
    Placement place = buffer.place;
    place.bytes = formulas_.lengths[index].value * buffer.element.bytes;
    const bool is_constant = !buffer.variable().empty() && !place.is_output;
    const bool is_out = place.is_poisoned && place.bytes == buffer.place.bytes;
    const std::string text = fmt::format("{} {} {}[{}]",
                                         is_constant       ? "constant"
                                         : is_out          ? "out"
                                         : place.is_output ? "inout"
                                                           : "in",
                                         buffer.element.type, name, formulas_.lengths[index].text);
    if (is_constant && name != buffer.variable())
      code_ += fmt::format("using {};\n", buffer.variable());
    const auto holder = std::ranges::find(replica_.holders, buffer.variable(), &Holder::variable);
    if (is_constant && holder != replica_.holders.end()) {
      held_.push_back({text + " = " + arguments.braces(*holder)});
      return;
    }
    data_.push_back({is_out ? text : text + " = " + file_of(name, buffer, place, Moment::before)});
    if (!place.is_output) return;
    add_checks(name, buffer, place);
    if (!buffer.variable().empty()) add_copies(name, buffer);
  }

  void write_sizes() {
    std::map<Series, std::int64_t> shapes;
    for (std::size_t at = 0; at < launches_.size(); ++at) {
      Series shape;
      for (const FormulaFitter::Size& size : formulas_.sizes) shape.push_back(size.values[at]);
      shapes[shape] += launches_[at].count;
    }
    std::vector<std::string> tests;
    std::string table;
    for (const auto& [name, values] : formulas_.sizes) {
      result_.written.add({fmt::format("size {} = {}", name, values[0]),
                           shapes.size() == 1 && tests.empty()
                               ? "the files, and so the sizes, are those of one launch"
                               : ""});
      tests.push_back(fmt::format("{} == {}", name, values[0]));
      table += name + ",";
    }
    result_.shapes = std::ssize(shapes);
    if (shapes.size() == 1) return;
    result_.written.add({"recorded " + join(tests, " && ")});
    table += "weight\n";
    for (const auto& [shape, count] : shapes) {
      for (const std::int64_t size : shape) table += fmt::format("{},", size);
      table += fmt::format("{}\n", count);
    }
    result_.files.push_back({source_.side_file("shapes.csv"), table, CapturedFile::Kind::shapes});
  }

  void add_notes() {
    if (!found_.is_complete)
      result_.notes.emplace_back("there was not the time to try every number as a param");
    if (found_.params.empty() && formulas_.params.empty())
      result_.notes.emplace_back(
          "no param was found, so there is only the program's own configuration until you add one");
  }

  const Replica& replica_;
  const KernelSource& source_;
  FoundParams found_;
  std::vector<SeenLaunch> launches_;
  Variation variation_;
  FreeNames names_;
  std::vector<std::string> buffer_names_;
  Formulas formulas_;
  std::map<std::string, Line> macro_lines_;
  std::string code_;
  std::vector<Line> param_lines_, data_, held_, before_, after_, checks_;
  Captured result_;
};

}  // namespace

Captured write_template(const Replica& replica, const KernelSource& source, FoundParams found,
                        std::vector<SeenLaunch> launches, const std::filesystem::path& folder) {
  return TemplateWriter(replica, source, std::move(found), std::move(launches)).write(folder);
}

}  // namespace tuner::capture
