#include "output/table.h"

#include <algorithm>

#include "base/unicode.h"

namespace zond {

void Table::put_row(TextBuffer& out, const std::vector<std::string>& cells, const std::vector<size_t>& widths) const {
  for (size_t i = 0; i < cells.size(); ++i) {
    if (i > 0) out.put("  ");
    const size_t start = out.size();
    out.put_printable(cells[i]);
    if (columns_[i].align == Align::right) {
      out.pad_left(start, widths[i]);
    } else if (i + 1 < cells.size()) {
      out.pad_right(start, widths[i]);
    }
  }
}

void Table::print(Output& output) const {
  std::vector<std::string> titles;
  std::vector<size_t> widths;
  for (const Column& column : columns_) {
    titles.push_back(column.title);
    widths.push_back(column.title.size());
  }
  for (const std::vector<std::string>& cells : rows_) {
    for (size_t i = 0; i < cells.size(); ++i) widths[i] = std::max(widths[i], plain_text(cells[i]).size());
  }

  TextBuffer heading;
  put_row(heading, titles, widths);
  output.put_heading(heading.view());
  for (const std::vector<std::string>& cells : rows_) {
    put_row(output.text(), cells, widths);
    output.text().put('\n');
    output.flush_if_full();
  }
}

}  // namespace zond
