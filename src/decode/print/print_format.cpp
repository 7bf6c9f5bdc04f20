#include "decode/print/print_format.h"

#include "base/digits.h"
#include "base/error.h"
#include "base/strings.h"
#include "decode/print/c_tokens.h"

namespace zond {
namespace {

constexpr size_t kLongestPrintFormat = 256 * 1024;

struct FormatSplit {
  std::string directives;
  std::string_view arguments;
};

// The ways to divide a print format into its string and its arguments. TRACE_EVENT puts quotes around the string
// without escaping those inside it, so only parsing tells where it ends.
std::vector<FormatSplit> possible_splits(const EventFormat& format) {
  constexpr size_t kMostTries = 16;
  std::string_view text = format.print_format;
  if (text.size() > kLongestPrintFormat || !take_prefix(text, "\"")) return {};
  const bool is_escaped = format.system == "ftrace" || format.system == "syscalls" ||
                          format.kind != EventKind::tracepoint || contains(text, "=\\\"%");

  std::vector<FormatSplit> splits;
  for (size_t quote = text.find('"'); quote != text.npos && splits.size() < kMostTries;
       quote = text.find('"', quote + 1)) {
    std::string_view rest = text.substr(quote + 1);
    if (!rest.empty() && !take_prefix(rest, ",")) continue;
    const std::string_view directives = text.substr(0, quote);
    splits.push_back({is_escaped ? unescape_c(directives) : std::string(directives), rest});
  }
  return splits;
}

void put_raw_integer(TextBuffer& out, const Field& field, uint64_t value) {
  if (field.is_pointer) {
    out.put("0x");
    out.put_hex(value);
  } else if (field.is_signed) {
    out.put_signed(static_cast<int64_t>(value));
  } else {
    out.put_unsigned(value);
  }
}

}  // namespace

PrintFormat::PrintFormat(const EventFormat& format, const TraceInfo& info)
    : format_(format), info_(info), problem_("it does not start with a string") {
  for (const FormatSplit& split : possible_splits(format)) {
    try {
      compile(split.directives, split.arguments);
      problem_.clear();
      return;
    } catch (const Error& error) {
      problem_ = error.what();
    }
  }
}

std::string_view PrintFormat::extension_for(const Field& array) const {
  for (const Piece& piece : pieces_) {
    const PrintExpression* argument = piece.argument;
    if (argument != nullptr && argument->op == PrintExpression::Op::field_memory && argument->field == &array)
      return piece.conversion.extension;
  }
  return {};
}

void PrintFormat::compile(std::string_view directives, std::string_view arguments) {
  parsed_ = parse_print_arguments(arguments, format_, info_);
  directives_ = directives.substr(0, directives.find_last_not_of('\n') + 1);
  pieces_.clear();

  size_t used = 0;
  const auto next_argument = [&] {
    if (used == parsed_.arguments.size()) throw Error("it has too few arguments");
    return parsed_.arguments[used++];
  };
  TextBuffer text;
  for (std::string_view rest = directives_; !rest.empty();) {
    const bool has_directive = contains(rest, "%");
    put_format_text(text, take_until(rest, '%'));
    if (!has_directive) break;
    if (take_prefix(rest, "%")) {
      text.put('%');
      continue;
    }
    const std::optional<Conversion> conversion = take_conversion(rest, info_.layout.long_size);
    if (!conversion) throw Error("it has an unknown % directive");
    pieces_.push_back({.text = PaddedText(text.view()),

                       .conversion = *conversion,
                       .width = conversion->takes_width ? next_argument() : nullptr,
                       .precision = conversion->takes_precision ? next_argument() : nullptr,
                       .argument = next_argument()});
    text.clear();
  }
  if (used != parsed_.arguments.size()) throw Error("it has too many arguments");
  tail_ = PaddedText(text.view());
  room_ = tail_.room();
  for (Piece& piece : pieces_) {
    find_shortcut(piece);
    room_ += piece.text.room() + kDigitsRoom;
  }
}

void PrintFormat::find_shortcut(Piece& piece) {
  const Conversion& conversion = piece.conversion;
  const Field* field = piece.argument->op == PrintExpression::Op::field ? piece.argument->field : nullptr;
  if (field == nullptr || info_.layout.big_endian || needs_swap(false) || conversion.takes_width ||
      conversion.takes_precision || conversion.width >= 0 || conversion.precision >= 0 || conversion.plus ||
      conversion.space || conversion.alternate) {
    return;
  }
  const bool is_widened = field->size < conversion.size;
  const bool is_decimal = conversion.type == 'd';
  if ((is_widened && field->is_signed && !is_decimal)) return;
  const uint32_t size = std::min<uint32_t>(field->size, conversion.size);
  if (field->offset + uint64_t{size} < 8 || field->offset > UINT16_MAX) return;

  // The value is the top of the word that ends where it does, so one load and one shift serve every size.
  piece.offset = field->offset + size - 8;
  piece.shift = 64 - 8 * size;
  piece.is_signed = is_decimal && (field->is_signed || !is_widened);
  const std::string_view form = conversion.extension;
  if (is_decimal) piece.shortcut = Shortcut::decimal;
  if (conversion.type == 'u') piece.shortcut = Shortcut::unsigned_decimal;
  if (conversion.type == 'x') piece.shortcut = Shortcut::hex;
  if (conversion.type == 'p' && form.empty()) piece.shortcut = Shortcut::padded_hex;
  if (form == "s" || form == "S") piece.shortcut = form == "s" ? Shortcut::symbol : Shortcut::symbol_and_offset;
}

void PrintFormat::put(TextBuffer& out, ByteView record, SymbolCache& symbols) const {
  if (!problem_.empty()) return put_raw_fields(out, format_, record);
  char* at = out.reserve(room_);
  for (const Piece& piece : pieces_) {
    at = piece.text.write(at);
    const Shortcut shortcut = piece.offset + 8 <= record.size() ? piece.shortcut : Shortcut::none;
    const uint64_t word = shortcut != Shortcut::none ? load<uint64_t>(record.data() + piece.offset) : 0;
    const uint64_t value = word >> piece.shift;
    switch (shortcut) {
      case Shortcut::decimal:
        at =
            write_signed(at, piece.is_signed ? static_cast<int64_t>(word) >> piece.shift : static_cast<int64_t>(value));
        continue;
      case Shortcut::unsigned_decimal: at = write_unsigned(at, value); continue;
      case Shortcut::hex: at = write_hex(at, value); continue;
      case Shortcut::padded_hex: at = write_hex(at, value, 2 * piece.conversion.size); continue;
      default: break;
    }
    out.commit(at);
    if (shortcut == Shortcut::none) {
      put_slowly(out, piece, record, symbols);
    } else {
      shortcut == Shortcut::symbol ? symbols.put_name(out, value) : symbols.put_name_and_offset(out, value);
    }
    at = out.reserve(room_);
  }
  out.commit(tail_.write(at));
}

void PrintFormat::put_slowly(TextBuffer& out, const Piece& piece, ByteView record, SymbolCache& symbols) const {
  PrintEvaluator evaluator(record, info_.layout, info_.strings);
  const size_t start = out.size();
  put_value(out, piece, evaluator, symbols);
  if (evaluator.is_known()) return;
  out.truncate(start);
  out.put('?');
}

void PrintFormat::put_value(TextBuffer& out, const Piece& piece, PrintEvaluator& evaluator,
                            SymbolCache& symbols) const {
  Conversion conversion = piece.conversion;
  if (piece.width != nullptr) conversion.set_width(static_cast<int64_t>(evaluator.integer(*piece.width)));
  if (piece.precision != nullptr) conversion.set_precision(static_cast<int64_t>(evaluator.integer(*piece.precision)));

  if (conversion.type == 's') {
    const size_t start = out.size();
    evaluator.put_string(out, *piece.argument, conversion.precision < 0 ? SIZE_MAX : conversion.precision);
    pad_to_width(out, conversion, start);
  } else if (conversion.type != 'p') {
    put_integer(out, conversion, evaluator.integer(*piece.argument));
  } else if (!conversion.dereferences()) {
    put_address(out, conversion, evaluator.integer(*piece.argument), symbols);
  } else if (!put_pointee(out, conversion, evaluator.memory(*piece.argument), info_.layout)) {
    evaluator.give_up();
  }
}

void put_address(TextBuffer& out, Conversion conversion, uint64_t address, SymbolCache& symbols) {
  const size_t start = out.size();
  address = low_bytes(address, conversion.size);
  switch (conversion.extension.empty() ? 'x' : conversion.extension.front()) {
    case 's':
    case 'f': symbols.put_name(out, address); break;
    case 'S':
    case 'F':
    case 'B': symbols.put_name_and_offset(out, address); break;
    case 'e':
      if (const int64_t error = sign_extend(address, conversion.size); error < 0 && error > -4096) {
        out.put_signed(error);
        break;
      }
      [[fallthrough]];
    default:
      if (conversion.width < 0) {
        conversion.width = 2 * conversion.size;
        conversion.zero = true;
      }
      conversion.type = 'x';
      put_integer(out, conversion, address);
  }
  pad_to_width(out, conversion, start);
}

void put_raw_fields(TextBuffer& out, const EventFormat& format, ByteView record) {
  for (const Field& field : format.fields) {
    if (&field != format.fields.data()) out.put(' ');
    out.put_printable(field.name);
    out.put('=');
    if (!field.is_in(record)) {
      out.put('?');
    } else if (field.shape == Field::Shape::integer) {
      put_raw_integer(out, field, field.integer(record));
    } else if (field.shape == Field::Shape::string) {
      out.put_printable(field.string(record));
    } else {
      const ByteView content = field.bytes(record);
      out.put('{');
      for (size_t i = 0; i < field.element_count(content); ++i) {
        if (i != 0) out.put(',');
        put_raw_integer(out, field, field.element(content, i));
      }
      out.put('}');
    }
  }
}

}  // namespace zond
