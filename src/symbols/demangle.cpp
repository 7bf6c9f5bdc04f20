#include "symbols/demangle.h"

#include <cstdlib>
#include <cstring>
#include <memory>

#include "base/strings.h"

// Without it, libiberty declares a basename() that clashes with the C library's.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

namespace zond {
namespace {

// Go's names have dots of their own, so only these suffixes count, and only before a number or the end.
size_t find_suffix(std::string_view symbol, std::initializer_list<std::string_view> suffixes) {
  size_t first = symbol.size();
  for (const std::string_view suffix : suffixes) {
    const size_t at = symbol.find(suffix);
    if (at == symbol.npos) continue;
    const std::string_view rest = symbol.substr(at + suffix.size());
    if (rest.empty() ? suffix == ".cold" || suffix == ".localalias"
                     : rest.size() > 1 && rest[0] == '.' && is_digit(rest[1])) {
      first = std::min(first, at);
    }
  }
  return first;
}

std::string demangle(std::string_view symbol, int options) {
  std::string plain(symbol.substr(
      0, find_suffix(symbol, {".isra", ".constprop", ".part", ".cold", ".lto_priv", ".llvm", ".localalias"})));
  if (!plain.starts_with("_Z") && !plain.starts_with("_R")) return plain;
  // Rust's older scheme is valid C++ too, so it is tried first.
  std::unique_ptr<char, decltype(&std::free)> text(rust_demangle(plain.c_str(), DMGL_NO_OPTS), std::free);
  if (!text) text.reset(cplus_demangle_v3(plain.c_str(), options));
  if (!text) return plain;
  std::string name = text.get();
  for (size_t tag = name.find("[abi:"); tag != name.npos; tag = name.find("[abi:"))
    name.erase(tag, std::min(name.find(']', tag), name.size()) - tag + 1);
  return name;
}

}  // namespace

std::string source_name(std::string_view symbol) { return demangle(symbol, DMGL_NO_OPTS); }

std::string source_signature(std::string_view symbol) {
  return demangle(symbol, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP);
}

std::string without_template_arguments(std::string_view name) {
  std::string plain;
  int depth = 0;
  for (size_t i = 0; i < name.size(); ++i) {
    if (depth == 0 && name.substr(i).starts_with("operator")) return plain += name.substr(i);
    if (name[i] == '<') ++depth;
    if (depth == 0) plain += name[i];
    if (name[i] == '>' && depth > 0) --depth;
  }
  return plain;
}

// The older scheme ends in a hash: "17h", 16 digits and "E".
bool is_rust_symbol(std::string_view symbol) {
  return symbol.starts_with("_R") ||
         (symbol.starts_with("_ZN") && symbol.size() > 20 && symbol.substr(symbol.size() - 20).starts_with("17h"));
}

std::string_view fragment_suffix(std::string_view symbol) {
  return symbol.substr(find_suffix(symbol, {".part", ".cold"}));
}

}  // namespace zond
