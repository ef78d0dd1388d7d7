// tuner._native: libtuner in plain Python values. The package round it is the public interface.

#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <tuner/runtime.hpp>

#include "arguments.hpp"

namespace nb = nanobind;

namespace tuner::runtime {
namespace {

using python::argument_from;
using python::buffer_from;
using Path = std::filesystem::path;

// A compiler's message quotes the source, which need not be UTF-8.
nb::str text_of(std::string_view text) {
  return nb::str(nb::bytes(text.data(), text.size()).attr("decode")("utf-8", "replace"));
}

void translate_error(const std::exception_ptr& thrown, void* /*payload*/) {
  const auto raise = [](const char* name, const Error& error) {
    const nb::object type = nb::module_::import_("tuner._errors").attr(name);
    PyErr_SetObject(type.ptr(), text_of(error.what()).ptr());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    raise("InputError", error);
  } catch (const NoResult& error) {
    raise("NoResult", error);
  } catch (const Unavailable& error) {
    raise("Unavailable", error);
  } catch (const DeviceError& error) {
    raise("DeviceError", error);
  }
}

std::map<std::string, Argument> buffers_from(const nb::dict& arrays) {
  std::map<std::string, Argument> buffers;
  for (const auto [name, array] : arrays) {
    buffers[nb::cast<std::string>(name)] = buffer_from(nb::cast<nb::tuple>(array));
  }
  return buffers;
}

std::vector<Size> sizes_from(const std::vector<std::int64_t>& sizes) {
  return {sizes.begin(), sizes.end()};
}

// Turns libtuner's callbacks, which come with the GIL released, into Python's. What one of those
// raises, as KeyboardInterrupt may be, cancels the tuning, and is raised again once that has ended.
class Callbacks {
 public:
  template <class Call>
  bool attempt(const Call& call) {
    const nb::gil_scoped_acquire acquired;
    try {
      if (!raised_ && PyErr_CheckSignals() != 0) throw nb::python_error();
      if (!raised_) call();
    } catch (const nb::python_error&) {
      raised_ = std::current_exception();
    }
    return !raised_;
  }

  void raise_again() const {
    if (raised_) std::rethrow_exception(raised_);
  }

 private:
  std::exception_ptr raised_;
};

nb::dict places_of(const std::map<std::string, Reference::Bytes>& contents) {
  nb::dict places;
  for (const auto& [name, bytes] : contents)
    places[name.c_str()] =
        nb::make_tuple(reinterpret_cast<std::uintptr_t>(bytes.address), bytes.size);
  return places;
}

// From a tuner._reference.Reference, whose methods return a text if the user's function fails.
Reference reference_from(nb::handle given, Callbacks& callbacks) {
  const auto ask = [given, &callbacks](const Reference::Call& call, std::size_t timed_copies) {
    std::optional<std::string> failure;
    std::vector<double> times_us;
    const bool goes_on = callbacks.attempt([&] {
      const nb::object answer = given.attr("answer")(call.sizes, call.fixed, places_of(call.inputs),
                                                     places_of(call.outputs), timed_copies);
      if (!nb::try_cast(answer, times_us)) failure = nb::cast<std::string>(answer);
    });
    if (!goes_on) throw Cancelled("the reference has raised an exception");
    if (failure) throw NoResult(*failure);
    return times_us;
  };
  return {nb::cast<std::string>(given.attr("name")), nb::cast<std::string>(given.attr("key")),
          [ask](const Reference::Call& call) { ask(call, 0); }, ask};
}

using Explained = std::pair<std::vector<TuneResult>, std::vector<Explanation>>;

Explained tune_with(const Source& source, TuneOptions options, const nb::dict& inputs,
                    const nb::dict& expected, std::optional<nb::object> reference,
                    bool varies_inputs, nb::handle on_progress, nb::handle on_notice) {
  Callbacks callbacks;
  Checks checks{.varies_inputs = varies_inputs};
  if (reference) checks.reference = reference_from(*reference, callbacks);
  options.inputs = buffers_from(inputs);
  options.expected = buffers_from(expected);
  options.on_progress = [&](const Progress& progress) {
    return callbacks.attempt([&] { on_progress(nb::cast(progress, nb::rv_policy::copy)); });
  };
  options.on_notice = [&](std::string_view notice) {
    callbacks.attempt([&] { on_notice(text_of(notice)); });
  };
  Explained results;
  try {
    const nb::gil_scoped_release released;
    results.first = tune(source, options, checks, results.second);
  } catch (const Error&) {
    callbacks.raise_again();
    throw;
  }
  callbacks.raise_again();
  return results;
}

Explained stored_with(const Source& source, const std::filesystem::path& cache) {
  Explained results;
  results.first = stored_results(source, cache, results.second);
  return results;
}

void bind_options(nb::module_& module) {
  nb::enum_<Type::Kind>(module, "Kind")
      .value("boolean", Type::Kind::boolean)
      .value("signed_integer", Type::Kind::signed_integer)
      .value("unsigned_integer", Type::Kind::unsigned_integer)
      .value("floating", Type::Kind::floating)
      .value("bfloat", Type::Kind::bfloat)
      .value("structure", Type::Kind::structure);
  nb::enum_<OnMiss>(module, "OnMiss")
      .value("nearest", OnMiss::nearest)
      .value("default", OnMiss::use_default)
      .value("fail", OnMiss::fail);
  nb::class_<Source>(module, "Source")
      .def(nb::init<const Path&>())
      .def_static("from_text", &Source::from_text);
  nb::class_<Device>(module, "Device")
      .def_static("current", &Device::current)
      .def_static("gpu", &Device::gpu)
      .def_static("named", &Device::named)
      .def_static("cpu", &Device::cpu);
  nb::class_<TuneOptions>(module, "TuneOptions")
      .def(nb::init<>())
      .def_rw("cache", &TuneOptions::cache)
      .def_rw("device", &TuneOptions::device)
      .def_rw("sizes", &TuneOptions::sizes)
      .def_rw("fixed", &TuneOptions::fixed)
      .def_rw("params", &TuneOptions::params)
      .def_rw("strategy", &TuneOptions::strategy)
      .def_rw("most_configurations", &TuneOptions::most_configurations)
      .def_rw("seed", &TuneOptions::seed)
      .def_rw("cold_l2", &TuneOptions::cold_l2)
      .def_rw("force", &TuneOptions::force)
      .def_rw("data", &TuneOptions::data)
      .def_rw("objective", &TuneOptions::objective)
      .def_rw("shapes", &TuneOptions::shapes)
      .def_rw("most_variants", &TuneOptions::most_variants)
      .def_rw("jobs", &TuneOptions::jobs)
      .def(
          "limit_time",
          [](TuneOptions& options, std::optional<double> most_time_s,
             std::optional<double> timeout_s) {
            if (most_time_s) options.most_time.emplace(*most_time_s);
            if (timeout_s) options.timeout.emplace(*timeout_s);
          },
          nb::arg().none(), nb::arg().none());
}

void bind_results(nb::module_& module) {
  nb::enum_<Choice::Origin>(module, "Origin")
      .value("tuned", Choice::Origin::tuned)
      .value("nearest", Choice::Origin::nearest)
      .value("default", Choice::Origin::default_configuration);
  nb::enum_<Progress::Stage>(module, "Stage")
      .value("starting", Progress::Stage::starting)
      .value("searching", Progress::Stage::searching)
      .value("final", Progress::Stage::final);
  nb::class_<Choice::Launch>(module, "Launch")
      .def_ro("kernel", &Choice::Launch::kernel)
      .def_ro("grid", &Choice::Launch::grid)
      .def_ro("block", &Choice::Launch::block)
      .def_ro("shared_bytes", &Choice::Launch::shared_bytes);
  nb::class_<Choice>(module, "Choice")
      .def_ro("origin", &Choice::origin)
      .def_ro("device", &Choice::device)
      .def_ro("params", &Choice::params)
      .def_ro("launches", &Choice::launches)
      .def_ro("tuned_sizes", &Choice::tuned_sizes)
      .def_ro("time_us", &Choice::time_us)
      .def_ro("noise", &Choice::noise)
      .def_ro("gb_per_s", &Choice::gb_per_s)
      .def_ro("gflop_per_s", &Choice::gflop_per_s)
      .def_ro("peak_fraction", &Choice::peak_fraction)
      .def_prop_ro("miss", [](const Choice& choice) { return text_of(choice.miss); });
  nb::class_<Explanation>(module, "Explanation")
      .def_prop_ro("text", [](const Explanation& each) { return text_of(each.text); })
      .def_ro("json", &Explanation::json);
  nb::class_<TuneResult::Variant>(module, "Variant")
      .def_ro("params", &TuneResult::Variant::params)
      .def_ro("status", &TuneResult::Variant::status)
      .def_ro("time_us", &TuneResult::Variant::time_us)
      .def_prop_ro("message",
                   [](const TuneResult::Variant& each) { return text_of(each.message); });
  nb::class_<TuneResult>(module, "TuneResult")
      .def_ro("device", &TuneResult::device)
      .def_ro("size_names", &TuneResult::size_names)
      .def_ro("sizes", &TuneResult::sizes)
      .def_ro("fixed", &TuneResult::fixed)
      .def_ro("measured", &TuneResult::measured)
      .def_ro("reused", &TuneResult::reused)
      .def_ro("best", &TuneResult::best)
      .def_ro("variants", &TuneResult::variants);
  nb::class_<Progress>(module, "Progress")
      .def_ro("stage", &Progress::stage)
      .def_ro("done", &Progress::done)
      .def_ro("failed", &Progress::failed)
      .def_ro("total", &Progress::total)
      .def_ro("seconds_left", &Progress::seconds_left)
      .def_ro("best_params", &Progress::best_params)
      .def_ro("best_time_us", &Progress::best_time_us);
}

// NOLINTBEGIN(performance-no-int-to-ptr): array libraries give addresses as integers.
void launch(const Kernel& kernel, const std::vector<std::int64_t>& sizes, const nb::list& given,
            std::uintptr_t stream, std::uintptr_t workspace, std::size_t workspace_bytes) {
  std::vector<Argument> arguments;
  arguments.reserve(given.size());
  for (const nb::handle each : given) arguments.push_back(argument_from(each));
  const nb::gil_scoped_release released;
  kernel.launch(sizes_from(sizes), arguments, reinterpret_cast<Stream>(stream),
                {reinterpret_cast<void*>(workspace), workspace_bytes});
}

void set_constant(Kernel& kernel, const std::string& name, const nb::tuple& array,
                  std::uintptr_t stream) {
  const Argument data = buffer_from(array);
  const nb::gil_scoped_release released;
  kernel.set_constant(name, data, reinterpret_cast<Stream>(stream));
}
// NOLINTEND(performance-no-int-to-ptr)

void log_notice(std::string_view notice) {
  const nb::gil_scoped_acquire acquired;
  nb::module_::import_("logging").attr("getLogger")("tuner").attr("warning")("%s", text_of(notice));
}

void bind_parameters(nb::module_& module) {
  nb::class_<Term>(module, "Term")
      .def_ro("operation", &Term::operation)
      .def_ro("value", &Term::value)
      .def_ro("operands", &Term::operands);
  nb::enum_<Parameter::Role>(module, "Role")
      .value("input", Parameter::Role::in)
      .value("out", Parameter::Role::out)
      .value("inout", Parameter::Role::inout)
      .value("constant", Parameter::Role::constant)
      .value("scalar", Parameter::Role::value);
  nb::class_<Parameter>(module, "Parameter")
      .def_ro("name", &Parameter::name)
      .def_ro("role", &Parameter::role)
      .def_ro("type_name", &Parameter::type_name)
      .def_prop_ro("kind", [](const Parameter& each) { return each.type.kind; })
      .def_prop_ro("item_bytes", [](const Parameter& each) { return each.type.bytes; })
      .def_ro("element_bytes", &Parameter::bytes)
      .def_ro("shape", &Parameter::shape)
      .def_ro("is_optional", &Parameter::is_optional)
      .def_ro("has_init", &Parameter::has_init)
      .def_ro("is_partly_compared", &Parameter::is_partly_compared);
}

void bind_kernel(nb::module_& module) {
  using Sizes = std::vector<std::int64_t>;
  const nb::call_guard<nb::gil_scoped_release> without_gil;
  nb::class_<Kernel>(module, "Kernel")
      .def("__init__",
           [](Kernel* kernel, const Source& source, const Path& cache, const Device& device,
              const Macros& fixed, OnMiss on_miss) {
             new (kernel) Kernel(source, {cache, device, fixed, on_miss});
             kernel->on_notice(log_notice);
           })
      .def("name", [](const Kernel& kernel) { return text_of(kernel.name()); })
      .def("parameters", &Kernel::parameters, without_gil)
      .def("size_names", &Kernel::size_names)
      .def("argument_names", &Kernel::argument_names)
      .def("required_argument_names", &Kernel::required_argument_names)
      .def(
          "explain",
          [](const Kernel& kernel, const Sizes& sizes) {
            return kernel.explain(sizes_from(sizes));
          },
          without_gil)
      .def(
          "lookup",
          [](const Kernel& kernel, const Sizes& sizes) { return kernel.lookup(sizes_from(sizes)); },
          without_gil)
      .def(
          "workspace_bytes",
          [](const Kernel& kernel, const Sizes& sizes) {
            return kernel.workspace_bytes(sizes_from(sizes));
          },
          without_gil)
      .def("set_constant", &set_constant)
      .def("launch", &launch);
}

}  // namespace
}  // namespace tuner::runtime

NB_MODULE(_native, module) {
  using namespace tuner::runtime;
  // A Kernel in a module's globals is often still alive at exit, and that is no leak.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate_error);
  module.attr("version") = TUNER_VERSION;
  bind_options(module);
  bind_results(module);
  bind_parameters(module);
  bind_kernel(module);
  tuner::python::bind_dlpack(module);
  tuner::python::bind_repeated_calls(module);
  module.def("current_device", &current_device);
  module.def("tune", &tune_with);
  module.def("stored_results", &stored_with, nb::call_guard<nb::gil_scoped_release>());
}
