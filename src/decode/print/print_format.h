#pragma once

#include <string>
#include <vector>

#include "decode/print/kernel_printf.h"
#include "decode/print/print_parser.h"
#include "decode/print/symbol_cache.h"
#include "decode/trace_info.h"

namespace zond {

// An event's print format, compiled. It is not changed by use, so threads may share it.
class PrintFormat {
 public:
  PrintFormat(const EventFormat& format, const TraceInfo& info);
  PrintFormat(const PrintFormat&) = delete;

  // Appends what the kernel prints after "name: ". A value that the record cannot give is `?`.
  void put(TextBuffer& out, ByteView record, SymbolCache& symbols) const;

  // Why the format is not understood, so that put() gives `name=value` pairs. Empty if it is understood.
  const std::string& problem() const { return problem_; }

  // Names that are not in TraceInfo::constants. Those that are enumerators can be found in BTF.
  const std::vector<std::string>& unresolved_names() const { return parsed_.unresolved_names; }

  const std::deque<PrintExpression>& expressions() const { return parsed_.nodes; }

  // The "I4" of the %pI4 with which it prints that array; empty if it has no such.
  std::string_view extension_for(const Field& array) const;

 private:
  // The commonest pieces: a field as it is, in a conversion without printf's options.
  enum class Shortcut : uint8_t { none, decimal, unsigned_decimal, hex, padded_hex, symbol, symbol_and_offset };

  struct Piece {
    PaddedText text;  // before the conversion
    Shortcut shortcut = Shortcut::none;
    uint8_t shift = 0;  // for a shortcut: the bits of a word that are not in both the field and the conversion
    bool is_signed = false;
    uint32_t offset = 0;
    Conversion conversion;
    const PrintExpression* width = nullptr;
    const PrintExpression* precision = nullptr;
    const PrintExpression* argument = nullptr;
  };

  void compile(std::string_view directives, std::string_view arguments);
  void put_value(TextBuffer& out, const Piece& piece, PrintEvaluator& evaluator, SymbolCache& symbols) const;
  void find_shortcut(Piece& piece);
  void put_slowly(TextBuffer& out, const Piece& piece, ByteView record, SymbolCache& symbols) const;

  const EventFormat& format_;
  const TraceInfo& info_;
  std::string directives_;
  PrintArguments parsed_;
  std::vector<Piece> pieces_;
  PaddedText tail_;
  size_t room_ = 0;  // for all the texts and numbers
  std::string problem_;
};

// The forms of %p that print the address itself or its symbol.
void put_address(TextBuffer& out, Conversion conversion, uint64_t address, SymbolCache& symbols);

// Every field as `name=value`, with spaces between them.
void put_raw_fields(TextBuffer& out, const EventFormat& format, ByteView record);

}  // namespace zond
