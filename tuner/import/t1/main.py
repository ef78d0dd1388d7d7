"""Puts the parts of the template together, and hands it to the program."""

import math
import resource
from pathlib import Path

from . import terms
from .arguments import Arguments
from .draft import Draft, Program, Refusal, directive, number_text, one_line
from .geometry import Geometry
from .source import define_settings, draft_options, read_kernel_source, settings_of
from .space import draft_space

# For work that is not counted in steps, such as comparing nested lists.
LIMITS = {resource.RLIMIT_CPU: 60, resource.RLIMIT_DATA: 4 << 30}
STRATEGIES = {
    **dict.fromkeys(("brute_force", "Deterministic"), "exhaustive"),
    **dict.fromkeys(("random_sample", "Random"), "random"),
    **dict.fromkeys(("greedy_mls", "mls"), "hill-climb"),
    "bayes_opt": "model",
}
KNOWN_AT_TOP = (
    "$schema General ConfigurationSpace Search KernelSpecification Budget BenchmarkConfig"
)
KNOWN_OF_KERNEL = (
    "Device Language CompilerOptions BenchmarkName KernelName KernelFile GlobalSizeType GlobalSize "
    "LocalSize ProblemSize GridDivX GridDivY GridDivZ SharedMemory SimulationInput Arguments "
    "ReferenceArguments KernelTypeNames"
)


def run_options(draft: Draft, space: float) -> list[str]:
    search, budgets = draft.root["Search"], draft.root["Budget"]
    name = search["Name"].text
    options = [f"--strategy={STRATEGIES[name]}"] if name in STRATEGIES else []
    if name and not options:
        draft.leave_out(f"the search '{name:.80}': the default strategy takes its place")
    if search["Attributes"].items:
        draft.leave_out("the attributes of the search")
    for budget in [budgets] if budgets.kind == "object" else draft.items(draft.root, "Budget"):
        kind, value = budget["Type"].text, budget["BudgetValue"].number
        texts = {
            "TuningDuration": f"{number_text(value)}s",
            "ConfigurationCount": math.ceil(value),
            "ConfigurationFraction": math.ceil(min(value, 1) * space),
        }
        if value > 0 and kind in texts and not any("--budget" in each for each in options):
            options.append(f"--budget={texts[kind]}")
        else:
            draft.leave_out(f"the budget '{kind:.80}': a run has one count or one time")
    if recording := draft.kernel["SimulationInput"]:
        draft.leave_out(f"SimulationInput: give {recording.text:.200} to `tuner replay`")
    return options


def launch_line(draft: Draft, geometry: Geometry, arguments: Arguments) -> str:
    shape = geometry.text
    if arguments.shared_bytes:
        total = terms.joined(arguments.shared_bytes, "+").text
        shape += f", ({total})" if ">" in total else f", {total}"
    return directive("launch", f"{draft.source.name}<<<{shape}>>>({', '.join(arguments.passed)})")


def heading(draft: Draft, options: list[str]) -> str:
    lines = [f"Imported from {one_line(draft.problem.name)}."]
    if options:
        lines.append(f"Its search, for `tuner run`: {' '.join(options)}")
    if draft.left_out:
        lines += ["Not carried over:", *(f"  - {note}." for note in draft.left_out)]
    return "".join(f"// {line}\n" for line in lines)


def write_template(draft: Draft) -> None:
    for setting in settings_of(draft):
        if setting.kind == "number":
            draft.constants[setting.key] = draft.expression(setting)
    space, size = draft_space(draft)
    draft.member(draft.root, "KernelSpecification")
    read_kernel_source(draft)
    define_settings(draft)
    flags = draft_options(draft)
    geometry = Geometry(draft)
    with draft.at(draft.kernel):
        arguments = Arguments(draft)
        launch = launch_line(draft, geometry, arguments)
    options = run_options(draft, size)
    draft.leave_out_others(draft.root, KNOWN_AT_TOP)
    draft.leave_out_others(draft.kernel, KNOWN_OF_KERNEL)
    problem = geometry.lets + arguments.declarations + launch + arguments.checks + flags
    source = f'#define kernel_tuner 1\n{draft.macros}#include "{draft.source.include}"\n'
    draft.program.ask(
        "finish",
        text="\n".join((heading(draft, options), space, problem, source)),
        data_files=draft.data_files,
        kernel_file=list(bytes(draft.source.path)),
        run_options=options,
        left_out=draft.left_out,
    )


def main(problem: str, output: str) -> None:
    for kind, limit in LIMITS.items():
        if not 0 <= resource.getrlimit(kind)[0] < limit:
            resource.setrlimit(kind, (limit, limit))
    program = Program()
    try:
        write_template(Draft(program, Path(problem), Path(output)))
    except Refusal as refusal:
        offset, message, hint = refusal.args
        program.ask("refuse", offset=offset, message=message, hint=hint)
