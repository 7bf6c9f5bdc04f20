#include "ui/page_files.h"

// Defines a string with the content of a file in ZOND_PAGE_DIR.
#define ZOND_EMBED(symbol, file)                                                 \
  asm(".pushsection .rodata\n.global " #symbol "\n.hidden " #symbol "\n" #symbol \
      ":\n"                                                                      \
      ".incbin \"" ZOND_PAGE_DIR "/" file "\"\n.byte 0\n.popsection");           \
  extern "C" const char symbol[]  // NOLINT(bugprone-macro-parentheses)

ZOND_EMBED(zond_page_html, "index.html");
ZOND_EMBED(zond_page_script, "main.js");
ZOND_EMBED(zond_page_style, "main.css");

namespace zond {

std::optional<PageFile> find_page_file(std::string_view name) {
  if (name.empty()) return PageFile{zond_page_html, "text/html; charset=utf-8"};
  if (name == "main.js") return PageFile{zond_page_script, "text/javascript; charset=utf-8"};
  if (name == "main.css") return PageFile{zond_page_style, "text/css; charset=utf-8"};
  return std::nullopt;
}

}  // namespace zond
