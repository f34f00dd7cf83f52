"""Finds the barriers, waits and fences in PTX, and says why one is redundant.

The reasons come from the control-flow graph alone, so they are a second opinion
beside the simulator's.
"""

import collections
import re

STATEMENT = re.compile(
    r"//.*|^\s*\.\w.*|^(?P<label>\$\w+):|\w+:\s|(?P<guard>@!?%?\w+\s+)?(?P<text>\b[a-z][^;]*;)", re.MULTILINE
)

BLOCK_BARRIER = r"(bar|barrier)(\.cta)?\.sync"
BARRIER = rf"{BLOCK_BARRIER}|bar\.warp\.sync"
PIPE_WAIT = r"mbarrier\.try_wait"
TMA_LOAD = r"cp\.async\.bulk\.tensor\S*shared::cluster\.global"
SITE = (
    rf"{BARRIER}|(bar|barrier)(\.cta)?\.arrive|barrier\.cluster\.arrive|fence\.|membar\.|{PIPE_WAIT}"
    r"|wgmma\.(fence|wait_group)|cp\.async(\.bulk)?\.wait|griddepcontrol\.wait"
)
LANE_WRITE = r"(st|atom|red)\.\S*shared|stmatrix|cp\.async\.(ca|cg|wait)"
READ = r"ld\.\S*shared|ldmatrix|wgmma\.mma|cp\.async\.bulk\.tensor"
# What one lane does that another may need to hear of.
LANE_WORK = rf"{LANE_WRITE}|ld\.\S*shared|ldmatrix|fence\.proxy|mbarrier\.init|cp\.async\.bulk\.wait"
WARP_WORK = rf"{LANE_WORK}|wgmma\.(mma|wait)|mbarrier|cp\.async\.bulk\.tensor|griddepcontrol\.wait"


class Instruction:
    def __init__(self, match):
        self.text = " ".join(match["text"].split())
        self.span = match.span("text")
        self.guard = (match["guard"] or "").strip()
        self.guarded = bool(self.guard)
        self.elected = False
        self.before, self.after = [], []

    def is_a(self, pattern):
        return bool(re.match(pattern, self.text))

    @property
    def registers(self):
        return set(re.findall(r"%\w+", self.text))

    def reach(self, direction, until):
        """What can run `before` or `after` this, short of a certain `until`. None is the kernel's start or end."""
        found, stack = set(), [self]
        while stack:
            for other in getattr(stack.pop(), direction) or [None]:
                if other not in found and not (other and other.is_a(until) and not other.guarded):
                    found.add(other)
                    stack += [other] if other else []
        return found

    def can_meet(self, pattern, direction, until):
        return any(other and other.is_a(pattern) for other in self.reach(direction, until))


def mark_elected(code, labels):
    """Notes the instructions that a branch keeps from all lanes but the one that `elect.sync` chose."""
    chosen, others = set(), set()
    for index, instruction in enumerate(code):
        if elect := re.match(r"elect\.sync \S+\|(%\w+)", instruction.text):
            chosen.add(elect[1])
            others.add(f"@!{elect[1]}")
        elif (inverse := re.match(r"not\.pred (%\w+), (%\w+);", instruction.text)) and inverse[2] in chosen:
            others.add(f"@{inverse[1]}")
        elif instruction.guard in others and instruction.is_a("bra"):
            for skipped in code[index + 1 : min((at for at in labels.values() if at > index), default=None)]:
                skipped.elected = True


def parse(ptx):
    code, labels = [], {}
    for match in STATEMENT.finditer(ptx, ptx.index("\n{")):
        if match["label"]:
            labels[match["label"]] = len(code)
        elif match["text"]:
            code.append(Instruction(match))
    for index, instruction in enumerate(code):
        targets = [index + 1] if instruction.guarded or not instruction.is_a(r"bra|ret|exit") else []
        targets += [labels[name] for name in re.findall(r"\$\w+", instruction.text)]
        for target in targets:
            if target < len(code):
                instruction.after.append(code[target])
                code[target].before.append(instruction)
    mark_elected(code, labels)
    return code


def find_sites(ptx):
    return [instruction for instruction in parse(ptx) if instruction.is_a(SITE)]


def replaced(ptx, site, text):
    return ptx[: site.span[0]] + text + ptx[site.span[1] :]


def deleted(ptx, site):
    nothing = "mov.b32 _, 0;"
    if wait := re.match(r"mbarrier\S+ (\S+),", site.text):
        return replaced(ptx, site, f"mov.pred {wait[1]}, 1;")
    if site.is_a(r"barrier\.cluster"):
        # Either half alone is a misuse, which would be too easy to notice.
        head, tail = ptx[: site.span[1]], ptx[site.span[1] :]
        ptx = head + re.sub(r"barrier\.cluster\.wait[^;]*;", nothing, tail, count=1)
    return replaced(ptx, site, nothing)


def only_follows_a_loader(site):
    ahead = [other for other in site.reach("after", "no instruction") if other]
    return any(other.is_a(r"wgmma\.mma") for other in ahead) and not any(other.is_a(TMA_LOAD) for other in ahead)


def most_groups_in_flight(wait, family, limit):
    """Before `wait`, counted up to `limit`."""
    most, seen, queue = 0, set(), collections.deque([(wait, 0)])
    while queue:
        instruction, committed = queue.popleft()
        for other in instruction.before:
            count = committed + other.is_a(rf"{family}\.commit_group")
            earlier = not other.guarded and re.match(rf"{family}\.wait_group\S* (\d+)", other.text)
            most = max(most, count + (int(earlier[1]) if earlier else 0))
            if not earlier and count < limit and (other, count) not in seen:
                seen.add((other, count))
                queue.append((other, count))
    return most


def only_wgmmas_use_registers(fence):
    products = [other for other in fence.reach("after", r"wgmma\.(commit|fence)") if other and other.is_a("wgmma.mma")]
    registers = {name for other in products for part in re.findall("{(.*?)}", other.text) for name in part.split(", ")}
    since = fence.reach("before", r"wgmma\.fence")
    if None in since:
        return False
    moves = [other.registers for other in since if other.is_a(r"mov\S+ %\w+, %\w+;")]
    while aliases := [pair for pair in moves if pair & registers and pair - registers]:
        registers = registers.union(*aliases)
    return not any(other.registers & registers for other in since if not other.is_a(r"wgmma|mov\S+ %\w+, %\w+;"))


def reads_end_before_wgmma_wait(barrier):
    """Since the last pipe wait. A load has certainly finished once its result has been used."""
    if barrier.can_meet(rf"{LANE_WORK}|{PIPE_WAIT}|wgmma\.mma", "before", r"wgmma\.wait"):
        return False

    def is_used(load):
        result = re.match(r"ld\S+ (%\w+),", load.text)
        later = load.reach("after", r"wgmma\.wait")
        return result and any(other and result[1] in other.registers for other in later)

    since = barrier.reach("before", rf"{BARRIER}|{PIPE_WAIT}")
    return all(is_used(other) for other in since if other and other.is_a(LANE_WORK))


def only_guards_a_skipped_loop(barrier):
    """It follows a loop with a barrier of its own, and only reads lie between that one and the next."""
    skips = [other for other in barrier.before if other.guarded and other.can_meet(LANE_WRITE, "before", BLOCK_BARRIER)]
    ends = [other for other in barrier.before if other not in skips]
    return (
        len(skips) == len(ends) == 1
        and skips[0].is_a("bra")
        and ends[0].can_meet(READ, "before", BLOCK_BARRIER)
        and not ends[0].can_meet(LANE_WRITE, "before", BLOCK_BARRIER)
        and not barrier.can_meet(LANE_WRITE, "after", BLOCK_BARRIER)
    )


def why_redundant(site, dependent):
    """None if no rule applies."""
    if site.is_a(r"bar\.warp"):
        if not site.can_meet(LANE_WORK, "before", BARRIER):
            return "no lane has used shared memory since the last barrier"
        if not site.can_meet(LANE_WORK, "before", rf"{BARRIER}|{PIPE_WAIT}"):
            return "the lanes have nothing to hand over: none has used shared memory since the last pipe wait"
        if not site.can_meet(WARP_WORK, "after", BARRIER):
            return "another barrier comes before any use of shared memory"
        before, after = site.reach("before", rf"{BARRIER}|{PIPE_WAIT}"), site.reach("after", rf"{BARRIER}|{PIPE_WAIT}")
        work = [other for other in before | after if other and other.is_a(WARP_WORK)]
        if all(other.elected for other in work):
            return "the elected lane alone uses shared memory on both sides"
        if all(other.is_a(r"cp\.async\.bulk\.wait") for other in site.before) and not site.can_meet(
            LANE_WRITE, "before", PIPE_WAIT
        ):
            return "the lane that waited for its TMA stores is the one that arrives"
        if not site.can_meet(LANE_WRITE, "before", rf"{BARRIER}|wgmma\.wait") and all(
            other and (other.is_a(r"mbarrier\.arrive") or not other.is_a(WARP_WORK))
            for other in site.reach("after", BARRIER)
        ):
            return "it comes before a release of what wgmma read, and another barrier comes before the lanes' own"
        if reads_end_before_wgmma_wait(site):
            return "the lanes have only read, and used what they read before a wgmma wait that they ran together"
    elif site.is_a(BLOCK_BARRIER):
        for direction in ("before", "after"):
            if not site.can_meet(rf"{WARP_WORK}|bar", direction, re.escape(site.text)):
                return "nothing uses shared memory between it and the same barrier, or the kernel's start or end"
        if site.can_meet(PIPE_WAIT, "before", BLOCK_BARRIER) and not site.can_meet(LANE_WORK, "before", PIPE_WAIT):
            return "the warps have all been through a pipe since they last used shared memory"
        if site.can_meet(LANE_WRITE, "before", BLOCK_BARRIER) and not site.can_meet(READ, "after", BLOCK_BARRIER):
            return "another barrier comes before anything reads what was written"
        if only_guards_a_skipped_loop(site):
            return "the loop before it has the same barrier, unless that loop runs no times"
    elif site.is_a(PIPE_WAIT):
        if not site.can_meet(TMA_LOAD, "before", "no instruction") and site.can_meet(TMA_LOAD, "after", PIPE_WAIT):
            return "it acquires a slot before anything has been loaded"
    elif site.is_a(r"fence\.proxy"):
        if not site.can_meet(LANE_WRITE, "before", r"fence\.proxy"):
            return "the thread has not written shared memory since its last proxy fence"
    elif site.is_a(r"fence\.mbarrier_init"):
        if not site.can_meet(r"barrier\.cluster\.arrive\.relaxed", "after", r"barrier\.cluster\.wait"):
            return "no relaxed cluster barrier relies on it"
    elif site.is_a(r"wgmma\.fence"):
        if only_wgmmas_use_registers(site):
            return "only wgmmas have used the registers since the last fence"
    elif wait := re.match(r"(.*)\.wait_group\S* (\d+)", site.text):
        allowed = int(wait[2])
        if most_groups_in_flight(site, re.escape(wait[1]), allowed + 1) <= allowed:
            return "no more groups than it allows can be in flight"
    elif site.is_a("griddepcontrol") and not dependent:
        return "the launch is not a dependent one"
    elif site.is_a("griddepcontrol") and only_follows_a_loader(site):
        return "its role then waits for a role that has waited, unless K is 0"
    return None
