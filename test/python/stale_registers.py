"""Finds, in machine code, work on the thread's number that is repeated after its register was given to other data.

ptxas does that in some kernels that are short of registers. The walk follows forward branches, so it sees a loop once.
"""

import re
from typing import NamedTuple

THREAD, DATA = "the thread's number", "a float or a loaded value"
INTEGER_OPS = {"LOP3", "SHF", "IADD3", "IMAD", "LEA", "VIADD", "ISETP", "SGXT", "PRMT"}
DATA_OPS = {"LDG", "LDS", "FMUL", "FADD", "FFMA", "FSEL", "MUFU"}
NO_RESULT = {"STS", "STG", "STL", "BAR", "BRA", "EXIT"}

Contents = dict[str | int, str | None]
"""What each register holds, and each word of the stack."""


class Instruction(NamedTuple):
    labels: str
    guard: str
    opcode: str
    operands: list[str]

    @property
    def name(self) -> str:
        return self.opcode.partition(".")[0]

    @property
    def result(self) -> int:
        """Its place among the operands. Some instructions first name a predicate."""
        return int(self.name in ("SHFL", "LOP3") and self.operands[0].startswith("P"))

    @property
    def sources(self) -> list[str]:
        return re.findall(r"\bR\d+", " ".join(self.operands[self.result + 1 :]))

    def registers(self, place: int) -> list[str]:
        count = 4 if ".128" in self.opcode else 2 if re.search(r"\.64|WIDE|CS2R", self.opcode) else 1
        first = re.fullmatch(r"R(\d+)", self.operands[place])
        return [f"R{int(first[1]) + i}" for i in range(count)] if first else []


def parse(listing: str) -> list[Instruction]:
    line = r"(?m)^((?:\.L_\w+:\n)*)[ \t]*/\*\w+\*/\s+(@\S+)?\s*([A-Z][\w.]*) *(.*?) *;"
    return [Instruction(*head, rest.replace(".reuse", "").split(", ")) for *head, rest in re.findall(line, listing)]


def stack_word(operand: str) -> int:
    """Negative for an address that is not in the frame."""
    found = re.fullmatch(r"\[R1(?:\+(\w+))?\]", operand)
    return int(found[1] or "0", 16) // 4 if found else -8


def follow(op: Instruction, holds: Contents) -> None:
    if op.name == "STL":
        holds |= {stack_word(op.operands[0]) + i: holds.get(each) for i, each in enumerate(op.registers(1))}
    elif op.name == "LDL":
        holds |= {each: holds.get(stack_word(op.operands[1]) + i) for i, each in enumerate(op.registers(0))}
    elif op.name not in NO_RESULT:
        is_thread = op.name == "S2R" and "TID" in op.operands[1]
        holds |= dict.fromkeys(op.registers(op.result), THREAD if is_thread else DATA if op.name in DATA_OPS else None)


def stale_uses(listing: str) -> list[Instruction]:
    """`listing` is one kernel, from `nvdisasm -c`."""
    found, done_on_thread = [], set()
    arriving: dict[str, list[Contents]] = {}
    paths: list[Contents] = [{}]
    for op in parse(listing):
        paths += [path for label in op.labels.split(":\n") for path in arriving.pop(label, [])]
        if not paths:
            continue
        holds = paths[0]
        for other in paths[1:]:
            holds = {place: held for place, held in holds.items() if other.get(place) == held}
        if op.name in INTEGER_OPS and len(op.sources) == 1:
            work, held = (op.opcode, *op.operands[op.result + 1 :]), holds.get(op.sources[0])
            if held == THREAD:
                done_on_thread.add(work)
            elif held == DATA and work in done_on_thread:
                found.append(op)
        follow(op, holds)
        if op.name == "BRA":
            arriving.setdefault(re.findall(r"\.L_\w+", op.operands[-1])[0], []).append(dict(holds))
        paths = [] if op.name in ("BRA", "EXIT") and not op.guard and len(op.operands) == 1 else [holds]
    return found
