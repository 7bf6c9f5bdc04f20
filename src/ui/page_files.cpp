#include "ui/page_files.h"

#include "base/embed.h"

ZOND_EMBED(page_html, ZOND_PAGE_DIR "/index.html")
ZOND_EMBED(page_script, ZOND_PAGE_DIR "/main.js")
ZOND_EMBED(page_style, ZOND_PAGE_DIR "/main.css")

namespace zond {

std::optional<PageFile> find_page_file(std::string_view name) {
  if (name.empty()) return PageFile{page_html(), "text/html; charset=utf-8"};
  if (name == "main.js") return PageFile{page_script(), "text/javascript; charset=utf-8"};
  if (name == "main.css") return PageFile{page_style(), "text/css; charset=utf-8"};
  return std::nullopt;
}

}  // namespace zond
