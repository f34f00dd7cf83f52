// JSON for the runtime's structs, from one list of each struct's fields.
//
// A struct opts in by specialising `Fields`, and an enum by specialising
// `Names`.

#ifndef KERNEL_MLIR_LIB_RUNTIME_JSON_H
#define KERNEL_MLIR_LIB_RUNTIME_JSON_H

#include "llvm/Support/JSON.h"

#include <type_traits>
#include <utility>

namespace mlir::kernel::runtime {

/// `static void visit(auto &object, auto field)` calls `field(name, member)`.
template <typename T>
struct Fields;
/// `static std::optional<T> parse(StringRef)` and `static StringRef print(T)`.
template <typename T>
struct Names;

template <typename T>
concept Sequence = !std::is_same_v<T, std::string> && requires(T t) { t[0]; };

template <typename T>
void encode(llvm::json::OStream &out, const T &object);

template <typename T>
void encodeMember(llvm::json::OStream &out, llvm::StringRef name,
                  const T &member) {
  out.attributeBegin(name);
  encode(out, member);
  out.attributeEnd();
}

template <typename T>
void encodeFields(llvm::json::OStream &out, const T &object) {
  Fields<T>::visit(object, [&](llvm::StringLiteral name, auto &member) {
    encodeMember(out, name, member);
  });
}

/// As a `json::Value`, a large plan would take megabytes and milliseconds.
template <typename T>
void encode(llvm::json::OStream &out, const T &object) {
  if constexpr (std::is_enum_v<T>) {
    out.value(Names<T>::print(object));
  } else if constexpr (std::is_integral_v<T> ||
                       std::is_same_v<T, std::string>) {
    out.value(object);
  } else if constexpr (Sequence<T>) {
    out.array([&] {
      for (const auto &element : object)
        encode(out, element);
    });
  } else {
    out.object([&] { encodeFields(out, object); });
  }
}

template <typename T>
bool decode(const llvm::json::Value &value, T &object, llvm::json::Path path) {
  auto fail = [&](llvm::StringLiteral message) {
    path.report(message);
    return false;
  };
  if constexpr (std::is_enum_v<T>) {
    std::optional<T> parsed = Names<T>::parse(value.getAsString().value_or(""));
    if (!parsed)
      return fail("unknown name");
    object = *parsed;
    return true;
  } else if constexpr (std::is_same_v<T, bool> ||
                       std::is_same_v<T, std::string>) {
    return llvm::json::fromJSON(value, object, path);
  } else if constexpr (std::is_integral_v<T>) {
    std::optional<int64_t> integer = value.getAsInteger();
    if (!integer || !std::in_range<T>(*integer))
      return fail("expected an integer in range");
    object = T(*integer);
    return true;
  } else if constexpr (Sequence<T>) {
    const llvm::json::Array *array = value.getAsArray();
    if (!array)
      return fail("expected an array");
    if constexpr (requires { object.resize(0); })
      object.resize(array->size());
    if (object.size() != array->size())
      return fail("wrong length");
    for (size_t i = 0; i < object.size(); ++i)
      if (!decode((*array)[i], object[i], path.index(i)))
        return false;
    return true;
  } else {
    const llvm::json::Object *members = value.getAsObject();
    if (!members)
      return fail("expected an object");
    const llvm::json::Value absent = nullptr;
    bool good = true;
    Fields<T>::visit(object, [&](llvm::StringLiteral name, auto &member) {
      const llvm::json::Value *given = members->get(name);
      good = good && decode(given ? *given : absent, member, path.field(name));
    });
    return good;
  }
}

struct Plan;
/// As `Plan::toJSON`, but with the instructions' fields in one flat list, which
/// is many times quicker to write and to read. `Plan::fromJSON` takes both.
void pack(llvm::json::OStream &out, Plan plan);

} // namespace mlir::kernel::runtime

#endif // KERNEL_MLIR_LIB_RUNTIME_JSON_H
