#include "decode/print/print_parser.h"

#include <map>
#include <optional>
#include <utility>

#include "base/error.h"
#include "base/strings.h"
#include "decode/print/c_tokens.h"
#include "decode/print/print_builder.h"

namespace zond {
namespace {

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) { return includes(words, word); }

bool is_type_keyword(std::string_view word) {
  return is_among(word, {"const", "volatile", "unsigned", "signed", "char", "short", "int", "long", "void", "bool",
                         "_Bool", "struct", "union", "enum", "typeof", "__typeof__", "__auto_type"});
}

// The kernel's typedefs that are the same on every architecture, or follow its `long`.
std::optional<CType> well_known_type(std::string_view name, uint8_t long_size) {
  take_prefix(name, "__kernel_");
  take_prefix(name, "__");
  for (const uint8_t size : {1, 2, 4, 8}) {
    const std::string bits = std::to_string(8 * size);
    if (name == "s" + bits || name == "int" + bits + "_t") return CType{.size = size};
    if (name == "u" + bits || name == "uint" + bits + "_t" || name == "le" + bits || name == "be" + bits)
      return CType{.size = size, .is_signed = false};
  }
  if (is_among(name, {"pid_t", "rwf_t", "clockid_t"})) return CType{};
  if (is_among(name, {"gfp_t", "dev_t", "uid_t", "gid_t", "fmode_t", "uint"})) return CType{.is_signed = false};
  if (is_among(name, {"loff_t", "ktime_t", "time64_t"})) return CType{.size = 8};
  if (is_among(name, {"ssize_t", "off_t", "ptrdiff_t"})) return CType{.size = long_size};
  if (is_among(name, {"size_t", "uintptr_t", "ulong", "pgoff_t"})) return CType{.size = long_size, .is_signed = false};
  return std::nullopt;
}

int precedence_of(const CToken& token) {
  if (token.kind != CToken::Kind::punctuator) return 0;
  static const std::map<std::string_view, int> kPrecedence = {
      {"||", 1}, {"&&", 2}, {"|", 3},  {"^", 4},  {"&", 5}, {"==", 6}, {"!=", 6}, {"<", 7},  {">", 7},
      {"<=", 7}, {">=", 7}, {"<<", 8}, {">>", 8}, {"+", 9}, {"-", 9},  {"*", 10}, {"/", 10}, {"%", 10}};
  const auto found = kPrecedence.find(token.text);
  return found == kPrecedence.end() ? 0 : found->second;
}

std::string printable_literal(const PrintExpression& literal) {
  TextBuffer text;
  text.put_printable(literal.text.c_str());
  return std::string(text.view());
}

class PrintParser {
 public:
  using Node = PrintBuilder::Node;
  using Op = PrintExpression::Op;

  PrintParser(std::string_view source, const EventFormat& format, const TraceInfo& info, PrintArguments& result)
      : tokens_(source), format_(format), info_(info), result_(result), build_(result.nodes, info.layout) {}

  void parse_all() {
    while (!tokens_.at_end()) {
      result_.arguments.push_back(expression());
      if (!tokens_.at_end()) tokens_.expect(",");
    }
  }

 private:
  static constexpr int kDeepestNesting = 400;

  struct TypeName {
    std::optional<CType> type;  // nothing for a struct, or a typedef that is not known
    bool is_bool = false;
    bool is_deduced = false;
  };

  // Bounds the parser's recursion.
  struct Nesting {
    explicit Nesting(int& counter) : depth(++counter) {
      if (depth > kDeepestNesting) throw Error("an expression is nested too deeply");
    }
    ~Nesting() { --depth; }
    int& depth;
  };

  Node expression() {
    const Nesting nesting(depth_);
    const Node condition = binary(1);
    if (!tokens_.accept("?")) return condition;
    const Node if_true = tokens_.is(":") ? condition : expression();
    tokens_.expect(":");
    return build_.choice(condition, if_true, expression());
  }

  Node expression_before(std::string_view closer) {
    const Node node = expression();
    tokens_.expect(closer);
    return node;
  }

  Node binary(int lowest) {
    Node left = unary();
    for (int precedence = 0; (precedence = precedence_of(tokens_.peek())) >= lowest;) {
      const std::string_view sign = tokens_.take().text;
      left = build_.binary(sign, left, binary(precedence + 1));
    }
    return left;
  }

  Node unary() {
    const Nesting nesting(depth_);
    for (const std::string_view sign : {"-", "+", "!", "~", "*", "&"}) {
      if (tokens_.accept(sign)) return build_.unary(sign[0], unary());
    }
    if (tokens_.accept("sizeof")) return size_of();
    if (!at_cast()) return postfix(primary());
    const TypeName name = parenthesized_type();
    if (!tokens_.accept("{")) return convert(unary(), name);
    // Before Linux 4.10 ktime_t was a union, written `((ktime_t){.tv64 = x}).tv64`.
    for (const std::string_view word : {".", "tv64", "="}) tokens_.expect(word);
    return postfix(convert(expression_before("}"), name));
  }

  Node postfix(Node node) {
    for (;;) {
      if (tokens_.accept("[")) {
        node = build_.element(node, expression_before("]"));
      } else if (tokens_.accept(".") || tokens_.accept("->")) {
        if (tokens_.take().text != "tv64") node = build_.unknown();  // A format does not give the layout of structs.
      } else {
        return node;
      }
    }
  }

  Node primary() {
    if (tokens_.is("(") && tokens_.is("REC", 1) && tokens_.is(")", 2)) {
      for (int i = 0; i < 3; ++i) tokens_.take();
      return member_of_record();
    }
    if (tokens_.accept("REC")) return member_of_record();
    if (tokens_.accept("(")) return tokens_.accept("{") ? statement_expression() : expression_before(")");

    const CToken& token = tokens_.take();
    switch (token.kind) {
      case CToken::Kind::number: return number(token.text);
      case CToken::Kind::character: return build_.constant(unescape_c(token.text)[0]);
      case CToken::Kind::name: return tokens_.accept("(") ? call(token.text) : named_value(token.text);
      case CToken::Kind::string: {
        std::string text = unescape_c(token.text);
        while (tokens_.peek().kind == CToken::Kind::string) text += unescape_c(tokens_.take().text);
        return build_.literal(text);
      }
      default: throw Error("unexpected '" + std::string(token.text) + "'");
    }
  }

  Node member_of_record() {
    tokens_.expect("->");
    const Field* field = format_.find(tokens_.take().text);
    return field == nullptr ? build_.unknown() : build_.field(*field);
  }

  Node number(std::string_view text) {
    const std::string_view suffix = text.substr(std::min(text.find_first_of("uUlL"), text.size()));
    text.remove_suffix(suffix.size());
    const int base = take_prefix(text, "0x") || take_prefix(text, "0X") ? 16
                     : take_prefix(text, "0b")                          ? 2
                     : text.starts_with('0')                            ? 8
                                                                        : 10;
    const std::optional<uint64_t> value = parse_number(text, base);
    if (!value) throw Error("a number cannot be read");
    const bool is_unsigned = suffix.find_first_of("uU") != suffix.npos;
    const size_t longs = suffix.size() - (is_unsigned ? 1 : 0);
    // The first type that holds it. Only numbers that are not decimal become unsigned unasked.
    for (uint8_t size = longs == 0 ? 4 : longs == 1 ? info_.layout.long_size : 8; size <= 8; size *= 2) {
      if (!is_unsigned && *value >> (8 * size - 1) == 0) return build_.constant(*value, {.size = size});
      if ((is_unsigned || base != 10) && low_bytes(*value, size) == *value)
        return build_.constant(*value, {.size = size, .is_signed = false});
    }
    return build_.constant(*value, {.size = 8, .is_signed = false});
  }

  Node named_value(std::string_view name) {
    if (const auto local = locals_.find(name); local != locals_.end()) return local->second;
    if (name == "true" || name == "false" || name == "NULL") return build_.constant(name == "true" ? 1 : 0);
    // Some events store an offset into the kernel's code. Other symbols are variables, whose value is not their
    // address.
    const bool is_start_of_code = (name == "_stext" || name == "_text") && info_.symbols.has_addresses();
    if (const KernelSymbol* start = is_start_of_code ? info_.symbols.find_by_name(name) : nullptr)
      return build_.constant(start->address, build_.pointer_to(1));
    const auto known = info_.constants.find(name);
    if (known == info_.constants.end()) {
      result_.unresolved_names.emplace_back(name);
      return build_.unknown();
    }
    const int64_t value = known->second;
    if (value == static_cast<int32_t>(value)) return build_.constant(value);
    return build_.constant(value, {.size = static_cast<uint8_t>(value >> 32 == 0 ? 4 : 8), .is_signed = false});
  }

  // What min() and its like expand to: declarations, then a value.
  Node statement_expression() {
    if (tokens_.is("static")) {  // A table for a function of the kernel.
      tokens_.skip_parenthesized();
      return build_.unknown();
    }
    const auto outer = locals_;
    while (at_type(0)) {
      const TypeName type = type_name();
      const std::string_view name = tokens_.take().text;
      tokens_.expect("=");
      const Node value = convert(expression_before(";"), type);
      locals_[name] = value;
    }
    const Node value = expression_before(";");
    tokens_.expect("}");
    tokens_.expect(")");
    locals_ = outer;
    return value;
  }

  bool at_type(size_t ahead) const {
    const CToken& token = tokens_.peek(ahead);
    return token.kind == CToken::Kind::name && !locals_.contains(token.text) &&
           (is_type_keyword(token.text) || token.text.ends_with("_t") ||
            (token.text.size() <= 6 && well_known_type(token.text, 8)));
  }

  bool at_cast() const {
    if (!tokens_.is("(") || tokens_.peek(1).kind != CToken::Kind::name) return false;
    if (at_type(1) || (tokens_.is("*", 2) && tokens_.is(")", 3))) return true;
    const CToken::Kind next = tokens_.peek(3).kind;
    return tokens_.is(")", 2) && (next == CToken::Kind::name || next == CToken::Kind::number || tokens_.is("(", 3));
  }

  TypeName parenthesized_type() {
    tokens_.expect("(");
    const TypeName name = type_name();
    tokens_.expect(")");
    return name;
  }

  TypeName type_name() {
    TypeName name = base_type();
    while (tokens_.is("*") || tokens_.is("const")) {
      if (tokens_.take().text == "const") continue;
      name = {name.type ? build_.pointer_to(name.type->size, name.type->is_signed) : build_.pointer_to(0)};
    }
    return name;
  }

  TypeName base_type() {
    while (tokens_.accept("const") || tokens_.accept("volatile")) continue;
    if (tokens_.accept("__auto_type")) return {.is_deduced = true};
    if (tokens_.accept("bool") || tokens_.accept("_Bool")) return {CType{.size = 1, .is_signed = false}, true};
    if (tokens_.accept("typeof") || tokens_.accept("__typeof__")) {
      const Nesting nesting(depth_);
      if (at_type(1)) return parenthesized_type();
      tokens_.expect("(");
      const Node value = expression_before(")");
      return value->op == Op::unknown ? TypeName{} : TypeName{value->type};
    }
    if (tokens_.is("struct") || tokens_.is("union") || tokens_.is("enum")) {
      const std::string keyword(tokens_.take().text);
      return {type_of_a_field(keyword + " " + std::string(tokens_.take().text))};
    }
    if (!is_type_keyword(tokens_.peek().text)) {
      const std::string_view name = tokens_.take().text;
      const std::optional<CType> known = well_known_type(name, info_.layout.long_size);
      return {known ? known : type_of_a_field(name)};
    }
    CType type;
    for (bool is_long = false; is_type_keyword(tokens_.peek().text);) {
      const std::string_view word = tokens_.take().text;
      if (word == "unsigned") type.is_signed = false;
      if (word == "char" || word == "void") type.size = 1;
      if (word == "short") type.size = 2;
      if (word == "long") type.size = std::exchange(is_long, true) ? 8 : info_.layout.long_size;
    }
    return {type};
  }

  std::optional<CType> type_of_a_field(std::string_view name) const {
    for (const Field& field : format_.fields) {
      if (field.type != name || field.shape != Field::Shape::integer) continue;
      return CType{.size = static_cast<uint8_t>(field.size), .is_signed = field.is_signed};
    }
    return std::nullopt;
  }

  Node convert(Node value, const TypeName& name) {
    if (name.is_bool) return build_.unary('!', build_.unary('!', value));
    if (name.type) return build_.cast(value, *name.type);
    // Flags are defined as constants cast to their own typedef, which holds them whatever it is.
    const bool is_flag = value->op == Op::constant && static_cast<int64_t>(value->value) >= 0;
    return name.is_deduced || is_flag ? value : build_.unknown();
  }

  Node size_of() {
    uint64_t size = 0;
    if (tokens_.is("(") && at_type(1)) {
      if (const std::optional<CType> type = parenthesized_type().type) size = type->size;
    } else if (const Node value = unary(); value->op == Op::field_memory) {
      if (value->field->storage == Field::Storage::fixed) size = value->field->size;
    } else if (value->op != Op::unknown && value->op != Op::literal) {
      size = value->type.size;
    }
    return size == 0 ? build_.unknown() : build_.constant(size, build_.unsigned_long());
  }

  Node call(std::string_view name) {
    if (take_prefix(name, "__get_rel_") || take_prefix(name, "__get_")) return dynamic_field(name);
    if (name.starts_with("__print_flags")) return named_values(Op::flags, name.ends_with("_u64"));
    if (name.starts_with("__print_symbolic")) return named_values(Op::symbolic, name.ends_with("_u64"));
    if (name == "__print_hex" || name == "__print_hex_str") {
      const Node bytes = expression_before(",");
      return text_node(
          {.op = Op::hex, .a = bytes, .b = expression_before(")"), .text = name == "__print_hex" ? " " : ""});
    }
    if (name == "__print_array") {
      return text_node(
          {.op = Op::array, .a = expression_before(","), .b = expression_before(","), .c = expression_before(")")});
    }
    if (name == "__print_dynamic_array") return dynamic_array();
    if (name == "__print_ns_to_secs" || name == "__print_ns_without_secs") {
      const Node ns = build_.cast(expression_before(")"), {.size = 8, .is_signed = false});
      return build_.binary(name == "__print_ns_to_secs" ? "/" : "%", ns, build_.constant(1'000'000'000));
    }
    if (name == "__builtin_expect") {
      const Node value = expression_before(",");
      expression_before(")");
      return value;
    }
    if (name == "__builtin_constant_p") return build_.constant(expression_before(")")->op == Op::constant ? 1 : 0);
    if (take_prefix(name, "__fswab") || take_prefix(name, "__builtin_bswap")) {
      const CType type{.size = static_cast<uint8_t>(name == "16" ? 2 : name == "32" ? 4 : 8), .is_signed = false};
      return build_.add({.op = Op::swap_bytes, .type = type, .a = expression_before(")")});
    }
    tokens_.skip_parenthesized();  // A function of the kernel.
    return build_.unknown();
  }

  Node text_node(PrintExpression node) {
    node.type.kind = CType::Kind::text;
    return build_.add(std::move(node));
  }

  Node length_of(const Field& field) {
    return build_.add({.op = Op::field_length, .type = {.is_signed = false}, .field = &field});
  }

  Node dynamic_field(std::string_view accessor) {
    const Field* field = format_.find(tokens_.peek().text);
    tokens_.skip_parenthesized();
    if (field == nullptr) return build_.unknown();
    if (accessor == "dynamic_array_len") return length_of(*field);
    const Node memory = build_.field_memory(*field, 1);
    if (accessor == "bitmask" || accessor == "cpumask") return text_node({.op = Op::bitmask, .a = memory});
    return is_among(accessor, {"str", "dynamic_array", "sockaddr"}) ? memory : build_.unknown();
  }

  Node dynamic_array() {
    const Field* field = format_.find(tokens_.take().text);
    tokens_.expect(",");
    const Node stride = expression_before(")");
    if (field == nullptr) return build_.unknown();
    const Node count = build_.binary("/", length_of(*field), stride);
    return text_node({.op = Op::array, .a = build_.field_memory(*field, 1), .b = count, .c = stride});
  }

  // The arguments of __print_flags or __print_symbolic. The kernel's table ends at the first null name.
  Node named_values(Op op, bool is_64_bits) {
    const CType type = is_64_bits ? CType{.size = 8, .is_signed = false} : build_.unsigned_long();
    PrintExpression node{.op = op, .a = build_.cast(expression(), type)};
    if (op == Op::flags) {
      tokens_.expect(",");
      node.text = printable_literal(*expression());
    }
    bool has_ended = false;
    while (tokens_.accept(",") && !tokens_.is(")")) {
      tokens_.expect("{");
      const Node value = build_.cast(tokens_.is("}") ? build_.constant(0) : expression(), type);
      const Node name = tokens_.accept(",") && !tokens_.is("}") ? expression() : build_.constant(0);
      tokens_.accept(",");
      tokens_.expect("}");
      has_ended = has_ended || name->op == Op::constant;
      if (has_ended) continue;
      if (value->op == Op::constant && name->op == Op::literal) {
        node.names.push_back({value->value, printable_literal(*name)});
      } else {
        node.lacks_names = true;
      }
    }
    tokens_.expect(")");
    return text_node(std::move(node));
  }

  CTokens tokens_;
  const EventFormat& format_;
  const TraceInfo& info_;
  PrintArguments& result_;
  PrintBuilder build_;
  std::map<std::string_view, Node> locals_;
  int depth_ = 0;
};

}  // namespace

PrintArguments parse_print_arguments(std::string_view source, const EventFormat& format, const TraceInfo& info) {
  PrintArguments result;
  PrintParser(source, format, info, result).parse_all();
  return result;
}

}  // namespace zond
