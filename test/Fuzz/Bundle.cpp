// The input is a whole bundle, and also a manifest to put in a sound one. What
// parses must survive a round trip, and have its plans evaluated.

#include "kernel-mlir/Runtime/Executable.h"
#include "kernel-mlir/Simulator/Simulator.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;
using namespace mlir::kernel;
using namespace mlir::kernel::runtime;

static std::string sealed(StringRef manifest) {
  std::string body = manifest.str() + std::string(1 << 17, ' '), bytes;
  raw_string_ostream stream(bytes);
  support::endian::Writer out(stream, endianness::little);
  stream << "KMLB\r\n\x1a\n";
  out.write<uint32_t>(Bundle::formatVersion);
  out.write<uint32_t>(manifest.size());
  out.write<uint64_t>(body.size());
  out.write<uint64_t>(xxh3_64bits(body));
  return bytes + body;
}

/// With arguments that fit the signature, so that the plan itself runs.
static void evaluate(const Program &program, Driver &driver) {
  std::vector<Parameter> shapes = program.plan.parameters;
  std::vector<Argument> arguments;
  for (Parameter &p : shapes) {
    replace(p.extents, Parameter::dynamic, int64_t(64));
    replace(p.strides, Parameter::dynamic, int64_t(1024));
    arguments.push_back(
        p.isScalar ? Argument::scalar(1)
                   : Argument::tensor(p.type, 1 << 20, p.extents, p.strides));
  }
  auto executable = Executable::create(program, driver);
  consumeError(executable ? (*executable)->kernelsFor(arguments).takeError()
                          : executable.takeError());
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static std::unique_ptr<Driver> driver =
      cantFail(simulator::createSimulator());
  StringRef input(reinterpret_cast<const char *>(data), size);
  Expected<Bundle> bundle =
      Bundle::parse(Bundle::hasMagic(input) ? input.str() : sealed(input));
  if (!bundle) {
    consumeError(bundle.takeError());
    return 0;
  }
  std::string written = bundle->serialize();
  Expected<Bundle> again = Bundle::parse(written);
  if (!again || again->serialize() != written)
    report_fatal_error("the bundle does not survive a round trip");
  for (const Program &program : bundle->programs)
    evaluate(program, *driver);
  return 0;
}
