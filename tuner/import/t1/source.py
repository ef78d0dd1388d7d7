"""The kernel's file and its compiler options."""

import os
import re

from .draft import Draft, Json, directive, one_line

OBJECTIONS = {
    r"-*std=c\+\+(0|11|14|98)": "C++17 is the oldest here",
    r"-*(arch|code|gencode|generate-code|gpu-arch|gpu-code)(?!.*_\d+[af])": (
        "the target follows the device"
    ),
    r"-*O": "kernels are always optimised",
    r"-*(Xcompiler|compiler-options|W|cl-)|[^-]": "it is not for CUDA kernels",
}


def read_kernel_source(draft: Draft) -> None:
    source = draft.source
    name = draft.member(draft.kernel, "KernelName")
    source.name = name.text.strip()
    if types := draft.items(draft.kernel, "KernelTypeNames"):
        source.name += f"<{', '.join(each.text for each in types)}>"
    if not re.fullmatch(r"[\w:<>, *-]+", source.name):
        draft.fail(name, f"'{source.name:.80}' is not the name of a kernel")
    file = draft.member(draft.kernel, "KernelFile")
    source.path = draft.locate(file.text)
    is_there = os.path.isfile(source.path)
    source.include = draft.from_output(source.path) if is_there else file.text.replace("\\", "/")
    if not file.text or re.search(r'[\0-\x1f\x7f"\ud800-\udfff]|[\\ ]$', source.include):
        draft.fail(file, "an #include cannot name this file", "rename it")
    if (language := draft.kernel["Language"].text) not in ("", "CUDA"):
        draft.leave_out(f"the kernel: it is {language:.40}, so port it to CUDA")
    if not is_there:
        draft.leave_out(
            f'the kernel: its file is missing; the template includes it as "{source.include}"'
        )
    elif code := draft.program.ask("source", include=source.include):
        source.identifiers, source.macros = set(code["identifiers"]), set(code["macros"])
        source.global_names = set(code["globals"])
        plain = source.name.partition("<")[0]
        found = [names for own, scope, names in code["kernels"] if plain in (own, scope + own)]
        source.parameter_names = found[0] if len(found) == 1 else None


def settings_of(draft: Draft) -> list[Json]:
    """The entries of BAT's BenchmarkConfig. A param of the same name comes first."""
    params = draft.root["ConfigurationSpace"]["TuningParameters"].items
    names = {param["Name"].text for param in params}
    return [each for each in draft.root["BenchmarkConfig"].items if each.key not in names]


def define_settings(draft: Draft) -> None:
    """BAT defines each as a macro, and Kernel Tuner none, so a variable may have such a name."""
    used = draft.source.identifiers
    for each in settings_of(draft):
        may_be_used = each.key in used if used else each.key.isupper()
        if not may_be_used:
            continue
        if re.fullmatch(r"[A-Z][A-Z0-9_]*", each.key) and re.fullmatch(r"[\w.+ -]+", each.text):
            draft.macros += f"#define {each.key} {each.text}\n"
        else:
            draft.leave_out(f"'{each.key:.80}' of BenchmarkConfig: #define it if it is a macro")


def flags_of(draft: Draft) -> list[str]:
    """One flag each, with its value. Files give those as one string or as two."""
    flags: list[str] = []
    for option in draft.items(draft.kernel, "CompilerOptions"):
        for word in one_line(option.text).split():
            wants_value = flags[-1:] in (["-Xptxas"], ["-Xcompiler"], ["--ptxas-options"])
            if not flags or (word.startswith("-") and not wants_value):
                flags.append(word)
            elif flags[-1] in ("-D", "-U", "-I"):
                flags[-1] += word
            else:
                flags[-1] += (" " if re.match(r"-[DUI]|.*=", flags[-1]) else "=") + word
    return flags


def draft_options(draft: Draft) -> str:
    kept = []
    for flag in flags_of(draft):
        if why := next((why for start, why in OBJECTIONS.items() if re.match(start, flag)), None):
            draft.leave_out(f"the option {flag:.80}: {why}")
            continue
        if path := re.fullmatch(
            r"(-I=?|-isystem=|--include-path=|--?(?:pre-)?include=)([^/=].*)", flag
        ):
            is_header = path[1].endswith("include=")
            if not is_header or os.path.exists(draft.locate(path[2])):
                flag = path[1] + one_line(draft.from_output(draft.locate(path[2])))
        is_plain = re.fullmatch(r"[\w=+.,:/-]*", flag) and "//" not in flag
        kept.append(flag if is_plain else '"' + re.sub(r'["\\]', r"\\\g<0>", flag) + '"')
    return directive("options", " ".join(kept)) if kept else ""
