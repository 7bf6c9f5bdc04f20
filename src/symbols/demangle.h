#pragma once

#include <string>
#include <string_view>

namespace zond {

// A C++ or Rust symbol as the source names it: "net::Connection::send". Any other comes back as it is.
// The suffix of a compiler's clone, such as ".isra.0", is dropped.
std::string source_name(std::string_view symbol);

// With a C++ function's parameters, which tell overloads apart: "net::Connection::send(char const*, int)".
std::string source_signature(std::string_view symbol);

// "Box::put" for "Box<int>::put<long>".
std::string without_template_arguments(std::string_view name);

bool is_rust_symbol(std::string_view symbol);

// ".part.0" or ".cold", if the symbol is a piece that the compiler has split off a function; else empty.
std::string_view fragment_suffix(std::string_view symbol);

}  // namespace zond
