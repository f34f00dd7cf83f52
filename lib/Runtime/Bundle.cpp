// A bundle is a header, a JSON manifest, and then for each program in the
// manifest's order its images' PTX and cubins, and the constants that no
// earlier program has.

#include "kernel-mlir/Runtime/Bundle.h"

#include "JSON.h"
#include "Migration.h"
#include "Targets.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/WithColor.h"
#include "llvm/Support/xxhash.h"

#include <mutex>
#include <set>

using namespace llvm;

namespace mlir::kernel::runtime {

namespace {
/// The line ends show a transfer in text mode, as in PNG.
constexpr StringLiteral magic = "KMLB\r\n\x1a\n";

struct Header {
  std::array<char, magic.size()> signature;
  support::ulittle32_t version;
  support::ulittle32_t manifestBytes;
  /// Of all that follows the header.
  support::ulittle64_t bytes;
  support::ulittle64_t checksum;
};

struct ImageEntry {
  std::string name;
  Dim3 block, cluster;
  uint32_t sharedBytes, ptxBytes, cubinBytes;
};

struct ConstantEntry {
  /// Among the bundle's distinct constants, in the order that they are stored.
  uint32_t number;
  int64_t bytes;
};
} // namespace

template <>
struct Fields<ConstantEntry> {
  static void visit(auto &constant, auto field) {
    field("number", constant.number);
    field("bytes", constant.bytes);
  }
};

template <>
struct Fields<ImageEntry> {
  static void visit(auto &image, auto field) {
    field("name", image.name);
    field("block", image.block);
    field("cluster", image.cluster);
    field("shared_bytes", image.sharedBytes);
    field("ptx_bytes", image.ptxBytes);
    field("cubin_bytes", image.cubinBytes);
  }
};

const KernelImage *Program::findImage(StringRef name) const {
  auto image = find_if(images, [&](auto &each) { return each.name == name; });
  return image == images.end() ? nullptr : &*image;
}

Expected<StringRef> defaultTarget(const DeviceInfo &device) {
  for (const GpuTarget &target : reverse(GpuTarget::all()))
    if (runsOn(target, device))
      return target.name;
  return createStringError(describe(device) +
                           " is too old: kernel-mlir needs " +
                           GpuTarget::all().front().name + " or later");
}

Expected<const Program &> Bundle::select(StringRef function,
                                         const DeviceInfo &device) const {
  SetVector<StringRef> functions;
  for (const Program &program : programs)
    functions.insert(program.plan.name);
  if (function.empty() && functions.size() == 1)
    function = functions.front();
  if (!functions.contains(function))
    return createStringError("the bundle has no function '" + function +
                             "'; it has " + join(functions, ", "));

  SmallVector<StringRef> targets;
  for (const GpuTarget &target : reverse(GpuTarget::all()))
    for (const Program &program : programs) {
      if (program.plan.name != function || program.target != target.name)
        continue;
      if (runsOn(target, device))
        return program;
      targets.push_back(target.name);
    }
  Expected<StringRef> wanted = defaultTarget(device);
  if (!wanted)
    return wanted.takeError();
  return createStringError("the bundle holds '" + function + "' for " +
                           join(targets, ", ") + ", which " + describe(device) +
                           " cannot run; build it for " + *wanted);
}

std::string Bundle::serialize() const {
  std::string text;
  raw_string_ostream stream(text);
  json::OStream manifest(stream);
  manifest.arrayBegin();
  std::vector<StringRef> pieces;
  DenseMap<StringRef, uint32_t> stored;
  for (const Program &program : programs) {
    std::vector<ImageEntry> entries;
    for (const KernelImage &image : program.images) {
      entries.push_back({image.name, image.block, image.cluster,
                         image.sharedBytes, uint32_t(image.ptx.size()),
                         uint32_t(image.cubin.size())});
      pieces.insert(pieces.end(), {image.ptx, image.cubin});
    }
    std::vector<ConstantEntry> constants;
    for (const Constant &constant : program.constants) {
      auto [entry, isNew] = stored.try_emplace(*constant, stored.size());
      if (isNew)
        pieces.emplace_back(*constant);
      constants.push_back({entry->second, int64_t(constant->size())});
    }
    manifest.object([&] {
      encodeMember(manifest, "target", program.target);
      manifest.attributeBegin("plan");
      pack(manifest, program.plan);
      manifest.attributeEnd();
      encodeMember(manifest, "images", entries);
      if (!constants.empty())
        encodeMember(manifest, "constants", constants);
    });
  }
  manifest.arrayEnd();
  stream << "\n";
  Header header = {};
  pieces.insert(
      pieces.begin(),
      {StringRef(reinterpret_cast<char *>(&header), sizeof header), text});
  std::string bytes = join(pieces, "");
  StringRef body = StringRef(bytes).drop_front(sizeof header);
  copy(magic, header.signature.begin());
  header.version = version;
  header.manifestBytes = text.size();
  header.bytes = body.size();
  header.checksum = xxh3_64bits(body);
  memcpy(bytes.data(), &header, sizeof header);
  return bytes;
}

bool Bundle::hasMagic(StringRef bytes) { return bytes.starts_with(magic); }

/// LLVM's JSON parser recurses without a limit.
static bool nestsTooDeeply(StringRef text) {
  constexpr int limit = 32;
  int depth = 0;
  bool quoted = false;
  for (size_t i = 0; i < text.size() && depth <= limit; ++i) {
    char c = text[i];
    i += quoted && c == '\\';
    quoted ^= c == '"';
    if (!quoted)
      depth += (c == '[' || c == '{') - (c == ']' || c == '}');
  }
  return depth > limit;
}

/// Takes the program's code from the front of `code`, and likewise the
/// constants that are not yet `stored`.
static Expected<Program> parseProgram(const json::Value &value, StringRef &code,
                                      std::vector<Constant> &stored) {
  const json::Object *object = value.getAsObject();
  if (!object || !object->get("plan") || !object->get("images"))
    return createStringError("a program lacks its plan or images");
  Expected<const GpuTarget &> target =
      GpuTarget::lookup(object->getString("target").value_or(""));
  if (!target)
    return target.takeError();
  Expected<Plan> plan = Plan::fromJSON(*object->get("plan"));
  if (!plan)
    return plan.takeError();
  std::vector<ImageEntry> entries;
  json::Path::Root root("images");
  if (!decode(*object->get("images"), entries, root))
    return root.getError();

  Program program{target->name.str(), std::move(*plan), {}};
  for (const ImageEntry &entry : entries) {
    uint64_t bytes = uint64_t(entry.ptxBytes) + entry.cubinBytes;
    if (bytes > code.size())
      return createStringError("the code of '" + entry.name + "' is missing");
    program.images.push_back({entry.name, code.take_front(entry.ptxBytes).str(),
                              code.slice(entry.ptxBytes, bytes).str(),
                              entry.block, entry.cluster, entry.sharedBytes});
    code = code.drop_front(bytes);
  }

  std::vector<ConstantEntry> constants;
  json::Path::Root constantsRoot("constants");
  if (const json::Value *listed = object->get("constants");
      listed && !decode(*listed, constants, constantsRoot))
    return constantsRoot.getError();
  for (auto [number, bytes] : constants) {
    if (number == stored.size() && uint64_t(bytes) <= code.size()) {
      stored.push_back(std::make_shared<std::string>(code.take_front(bytes)));
      code = code.drop_front(bytes);
    }
    if (number >= stored.size())
      return createStringError("constant " + Twine(number) + " is missing");
    program.constants.push_back(stored[number]);
  }
  return program;
}

static bool isFirstWarning(uint64_t checksum) {
  static std::mutex mutex;
  static std::set<uint64_t> warned;
  std::lock_guard lock(mutex);
  return warned.insert(checksum).second;
}

Expected<Bundle> Bundle::parse(StringRef bytes) {
  return parse(bytes, [](StringRef message) {
    WithColor::warning(errs(), "kernel-mlir") << message << "\n";
  });
}

Expected<Bundle> Bundle::parse(StringRef bytes,
                               function_ref<void(StringRef)> warn) {
  auto damaged = [](const Twine &how) {
    return createStringError("the bundle is damaged: " + how);
  };
  if (!hasMagic(bytes))
    return createStringError("this is not a kernel-mlir bundle");
  Header header;
  if (bytes.size() < sizeof header)
    return damaged("it ends within its header");
  memcpy(&header, bytes.data(), sizeof header);
  uint32_t version = header.version;
  if (version == 0)
    return damaged("its format version is 0");
  if (version > formatVersion)
    return createStringError(formatv(
        "the bundle has format version {0}, newer than this runtime's {1}; "
        "build it again with this version of kernel-mlir",
        version, formatVersion));
  StringRef body = bytes.drop_front(sizeof header);
  if (body.size() != header.bytes)
    return damaged(formatv("it has {0} bytes after its header, not {1}",
                           body.size(), uint64_t(header.bytes)));
  if (xxh3_64bits(body) != header.checksum)
    return damaged("its checksum is wrong");

  StringRef text = body.take_front(header.manifestBytes);
  StringRef code = body.drop_front(text.size());
  if (text.size() != header.manifestBytes)
    return damaged("its manifest is cut short");
  if (nestsTooDeeply(text))
    return damaged("its manifest nests too deeply");
  Expected<json::Value> manifest = json::parse(text);
  if (!manifest)
    return damaged(toString(manifest.takeError()));
  if (!manifest->getAsArray())
    return damaged("its manifest is not a list");
  Bundle bundle{{}, version};
  std::vector<Constant> constants;
  for (const json::Value &entry : *manifest->getAsArray()) {
    Expected<Program> program = parseProgram(entry, code, constants);
    if (!program)
      return damaged(toString(program.takeError()));
    if (version == 1)
      addOverlapCheck(program->plan);
    bundle.programs.push_back(std::move(*program));
  }
  if (const KernelImage *racy = findRacyKernel(bundle);
      racy && isFirstWarning(header.checksum))
    warn("this bundle was built by kernel-mlir 0.1, whose kernel '" +
         racy->name +
         "' has a race and sometimes gives wrong results; rebuild the bundle "
         "with this version");
  return bundle;
}

Expected<Bundle> Bundle::read(StringRef path) {
  // Read rather than mapped: another process may truncate the file.
  auto file = MemoryBuffer::getFile(path, /*IsText=*/false,
                                    /*RequiresNullTerminator=*/true,
                                    /*IsVolatile=*/true);
  if (!file)
    return createFileError(path, file.getError());
  Expected<Bundle> bundle = parse((*file)->getBuffer());
  if (!bundle)
    return createFileError(path, bundle.takeError());
  return bundle;
}

} // namespace mlir::kernel::runtime
