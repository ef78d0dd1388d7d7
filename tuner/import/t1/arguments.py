"""The buffers, values and checks."""

from . import terms
from .contents import ElementType, constant_contents, contents_of, element_type, length_of
from .draft import MOST_NAMES, Draft, Json, directive, number_text
from .syntax import applied
from .terms import Term, infix

KNOWN = (
    "Name Type Size TypeSize FillType FillValue Output DataSource RandomSeed AccessType "
    "MemoryType MemType"
)


class Arguments:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.declarations = ""
        self.checks = ""
        self.passed: list[str] = []
        self.shared_bytes: list[Term] = []  # To be added up.
        self.constants: list[str] = []  # Those among the passed.
        self.outputs: dict[str, tuple[str, ElementType]] = {}  # By their names in the file.
        self.other_inputs: list[str] = []  # Those whose data are not the file's.
        self.bytes: list[Term] = []
        self.has_partial_output = False  # The default of `bytes` would count it twice.

        draft.claim_name("i")  # The index, in INIT and `expect`.
        for argument in draft.items(draft.kernel, "Arguments"):
            self.read_argument(argument)
        # Kernel Tuner passes constant memory as an argument too, even if the kernel takes none.
        names = draft.source.parameter_names
        if names is not None and len(names) + len(self.constants) == len(self.passed):
            self.passed = [each for each in self.passed if each not in self.constants]
        for reference in draft.items(draft.kernel, "ReferenceArguments"):
            self.read_reference(reference)
        if self.has_partial_output:
            self.checks += directive("bytes", terms.joined(self.bytes, "+").text)
        if (shared := draft.kernel["SharedMemory"]) and shared.text != "0":
            self.shared_bytes.append(self.whole_number(shared))

    def whole_number(self, node: Json) -> Term:
        with self.draft.at(node):
            return self.draft.translator.integer(applied("int", self.draft.expression(node)))

    def name_for(self, argument: Json) -> str:
        source, at = self.draft.source, len(self.passed)
        own = (source.parameter_names or [])[at : at + 1]
        name = argument["Name"].text or "".join(own) or f"arg{at}"
        return self.draft.claim_name(name + "_" if name in source.macros else name)

    def declare(self, keyword: str, declarator: str, contents: str) -> None:
        self.declarations += directive(keyword, declarator + (f" = {contents}" if contents else ""))

    def read_argument(self, argument: Json) -> None:
        draft = self.draft
        if len(self.passed) == MOST_NAMES:
            draft.fail(argument, f"more arguments than the limit of {MOST_NAMES}")
        draft.leave_out_others(argument, KNOWN)
        memory, place = draft.member(argument, "MemoryType"), argument["MemType"].text
        element = element_type(draft, argument)
        is_constant = (place, memory.text) == ("Constant", "Vector")
        if is_constant and not self.may_be_symbol(argument["Name"].text):
            is_constant = False
        elif place not in ("", "Global") and not is_constant:
            draft.leave_out(f"MemType {place:.40}: it is passed as a plain argument")
        if is_constant:
            self.constants.append(self.read_constant(argument, element))
            self.passed.append(self.constants[-1])
        elif memory.text == "Vector":
            self.read_buffer(argument, element)
        elif memory.text == "Scalar":
            self.read_scalar(argument, element)
        elif memory.text == "Symbol":
            self.read_constant(argument, element)
        elif memory.text == "Local":
            count = self.whole_number(draft.member(argument, "Size"))
            if element.lanes > 1:
                count = infix(count, "*", terms.number(element.lanes))
            self.shared_bytes.append(infix(count, "*", Term(f"sizeof({element.scalar})")))
        else:
            hint = "T1 has Scalar, Vector, Local and Symbol"
            draft.fail(memory, f"'{memory.text:.80}' is not a MemoryType", hint)

    def may_be_symbol(self, name: str) -> bool:
        names = self.draft.source.global_names
        return names is None or name in names or "##" in names

    def contents(self, argument: Json, element: ElementType, name: str) -> str:
        contents = contents_of(self.draft, argument, element, name)
        fill, is_output = argument["FillType"].text, argument["AccessType"].text == "WriteOnly"
        # An output's fill stays wherever the kernel does not write.
        is_dropped = not contents and (bool(fill) or not is_output)
        if is_dropped or (fill == "Random" and not is_output):
            self.other_inputs.append(name)
        return contents

    def read_constant(self, argument: Json, element: ElementType) -> str:
        symbol = self.draft.member(argument, "Name")
        if self.draft.claim_name(symbol.text) != symbol.text:
            self.draft.fail(symbol, f"'{symbol.text:.80}' is taken, or is not a name")
        length = (
            length_of(self.draft, argument, element).text if argument["Size"] else element.lanes
        )
        contents = self.contents(argument, element, symbol.text)
        self.declare("constant", f"{element.scalar} {symbol.text}[{length}]", contents)
        return symbol.text

    def read_scalar(self, argument: Json, element: ElementType) -> None:
        value = self.draft.member(argument, "FillValue")
        if value.kind == "string" and not value.is_number and not element.is_floating:
            self.passed.append(self.whole_number(value).text)
            return
        name, kind = self.name_for(argument), element.scalar
        contents = constant_contents(self.draft, value, element)
        self.passed.append(name)
        if 1 < element.lanes <= 4 and element.is_floating:
            kind += str(element.lanes)
            contents = "{" + ", ".join([contents] * element.lanes) + "}"
        elif element.lanes > 1:
            self.draft.leave_out(f"the value of {name}: CUDA has no such type; declare it")
            self.other_inputs.append(name)
        if (fill := argument["FillType"].text) not in ("", "Constant"):
            self.draft.leave_out(f"the {fill:.40} value of {name}: it is its FillValue")
            self.other_inputs.append(name)
        self.declare("value", f"{kind} {name}", contents)

    def read_buffer(self, argument: Json, element: ElementType) -> None:
        """T1 does not promise that an output is written whole, so one with contents is `inout`."""
        name, access = self.name_for(argument), argument["AccessType"].text
        access = access or ("ReadOnly" if argument["MemType"].text == "Constant" else "")
        is_input = access == "ReadOnly" and argument["Output"].number == 0
        is_write_only = access == "WriteOnly"
        length = length_of(self.draft, argument, element)
        contents = self.contents(argument, element, name)
        is_whole = is_write_only and not argument["FillType"] and not contents
        role = "in" if is_input else "out" if is_whole else "inout"
        self.declare(role, f"{element.scalar} {name}[{length.text}]", contents)
        self.passed.append(name)
        if not is_input:
            self.outputs.setdefault(argument["Name"].text, (name, element))
        self.has_partial_output |= is_write_only and not is_whole
        passes = 1 if is_input or is_write_only else 2
        self.bytes.append(infix(length, "*", terms.number(passes * element.scalar_bytes)))

    def read_reference(self, reference: Json) -> None:
        target = self.draft.member(reference, "TargetName").text
        if target not in self.outputs or reference["FillType"].text == "Random":
            self.draft.leave_out(
                f"the reference for '{target:.80}': it is random, or is not for an output"
            )
            return
        name, element = self.outputs.pop(target)
        if self.other_inputs:
            self.draft.leave_out(
                f"the reference for '{target:.80}': it holds for other data in "
                f"{', '.join(self.other_inputs):.200}, so the default configuration takes its place"
            )
        elif right := contents_of(self.draft, reference, element, name + "_expected"):
            index = "" if right.startswith("file(") else "[i]"
            self.checks += directive("expect", f"{name}{index} = {right}")
        threshold, method = reference["ValidationThreshold"], reference["ValidationMethod"].text
        if not threshold.is_number:
            return
        if method == "AbsoluteDifference":
            self.draft.leave_out(
                "AbsoluteDifference: its threshold holds for each element, not for the sum"
            )
        kind = "rel" if method == "SideBySideRelativeComparison" else "abs"
        self.checks += directive("tolerance", f"{name} {kind} {number_text(threshold.number)}")
