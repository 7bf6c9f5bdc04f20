#pragma once

#include "base/text_buffer.h"

namespace zond {

enum class Format : uint8_t { text, json, csv };

// Where results go. When the reader has gone, it interrupts the capture and takes the rest in silence.
class Output {
 public:
  // With a negative descriptor, all stays in text().
  Output(int fd, Format format);

  Format format() const { return format_; }
  bool is_terminal() const { return is_terminal_; }
  size_t terminal_rows() const;

  TextBuffer& text() { return text_; }

  // In bold on a terminal that takes it.
  void put_heading(std::string_view heading) { put_heading(text_, heading); }
  void put_heading(TextBuffer& out, std::string_view heading) const;

  // Call it after each whole result.
  void flush_if_full() {
    if (text_.size() >= kFlushSize) flush();
  }

  // These throw SystemError if the results cannot be written, as on a full disk.
  void flush();
  void write(std::string_view bytes);

  // Sees a reader that has gone even when there is nothing to write.
  void check_reader();
  bool has_lost_reader() const { return has_lost_reader_; }

 private:
  static constexpr size_t kFlushSize = 65536;

  int fd_;
  Format format_;
  bool is_terminal_;
  bool takes_color_;
  bool has_lost_reader_ = false;
  TextBuffer text_;
};

}  // namespace zond
