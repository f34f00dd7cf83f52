// Calls to the two functions that CUDA's driver supplies.

#include "Decoder.h"

#include <cstdio>

namespace mlir::kernel::simulator {

namespace {
/// Reads one lane's arguments. After a fault it gives zeros and empty strings.
struct Caller {
  Warp &warp;
  unsigned lane;

  template <typename T = uint64_t>
  T read(uint64_t offset) const {
    T value = 0;
    if (const uint8_t *bytes = warp.local(lane, offset, sizeof value))
      std::memcpy(&value, bytes, sizeof value);
    return value;
  }
  uint64_t offsetOf(Slot parameter) const {
    return warp.row(parameter)[lane] - callParameterStart;
  }
  template <typename T = uint64_t>
  T argument(Slot parameter) const {
    return read<T>(offsetOf(parameter));
  }
  StringRef text(Slot parameter) const {
    uint64_t address = argument(parameter);
    for (const std::string &text : warp.launch.program.texts)
      if (uint64_t offset = address - reinterpret_cast<uint64_t>(text.data());
          offset <= text.size())
        return text.c_str() + offset;
    warp.fail(lane, "illegal operand",
              "a string must be one of the module's .global arrays");
    return "";
  }
  bool faulted() const { return !warp.launch.fault.empty(); }
};
} // namespace

/// It has the conversions that the compiler emits: `%lld` and `%.Ng`.
static std::string format(const Caller &caller, StringRef rest,
                          uint64_t offset) {
  std::string line;
  while (!rest.empty() && !caller.faulted()) {
    unsigned digits = 0;
    if (rest.front() != '%' || rest.starts_with("%%")) {
      line += rest.front();
      rest = rest.drop_front(rest.front() == '%' ? 2 : 1);
      continue;
    }
    if (rest.consume_front("%lld")) {
      line += std::to_string(caller.read<int64_t>(offset));
    } else if (rest.consume_front("%.") && !rest.consumeInteger(10, digits) &&
               digits <= 17 && rest.consume_front("g")) {
      std::array<char, 32> number;
      std::snprintf(number.data(), number.size(), "%.*g", int(digits),
                    caller.read<double>(offset));
      line += number.data();
    } else {
      caller.warp.fail(caller.lane, "illegal operand",
                       "the simulator's printf has only %lld, %.Ng and %%");
    }
    offset += 8;
  }
  return line;
}

static void decodePrint(Decoder &d, std::optional<Slot> result) {
  d.run([=, in = d.sources(32, 2)](Warp &w, Mask active) {
    for (unsigned lane : Lanes{active}) {
      Caller caller{w, lane};
      std::string line = format(caller, caller.text(in[0]),
                                caller.argument(in[1]) - localWindow);
      if (uint8_t *status =
              result ? w.local(lane, caller.offsetOf(*result), 4) : nullptr)
        std::memset(status, 0, 4);
      if (caller.faulted())
        return Step::Fault;
      std::fputs(line.c_str(), stdout);
    }
    std::fflush(stdout);
    return Step::Next;
  });
}

static void decodeAssert(Decoder &d) {
  d.run([in = d.sources(32, 5)](Warp &w, Mask active) {
    Caller caller{w, firstLane(active)};
    return w.fail(caller.lane, "failed assertion",
                  caller.text(in[1]) + ":" +
                      Twine(caller.argument<uint32_t>(in[2])) + ": " +
                      caller.text(in[0]));
  });
}

bool decodeCall(Decoder &d) {
  if (d.opcode != "call")
    return false;
  d.take("uni");
  std::optional<Slot> result;
  if (d.nextIsList())
    result = d.source(32);
  StringRef callee = d.name();
  if (callee == "vprintf")
    decodePrint(d, result);
  else if (callee == "__assertfail" && !result)
    decodeAssert(d);
  else
    d.fail("the only functions are vprintf and __assertfail");
  return true;
}

} // namespace mlir::kernel::simulator
