#pragma once

#include <string_view>

// Defines a function that gives the content of a file, as it is at build time.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define ZOND_EMBED(name, path)                                                    \
  asm(".pushsection .rodata\n.global zond_" #name ", zond_" #name                 \
      "_end\n"                                                                    \
      ".hidden zond_" #name ", zond_" #name                                       \
      "_end\n"                                                                    \
      "zond_" #name ":\n.incbin \"" path "\"\nzond_" #name "_end:\n.popsection"); \
  extern "C" const char zond_##name[], zond_##name##_end[];                       \
  static std::string_view name() { return {zond_##name, zond_##name##_end}; }
// NOLINTEND(bugprone-macro-parentheses)
