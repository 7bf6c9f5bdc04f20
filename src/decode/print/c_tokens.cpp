#include "decode/print/c_tokens.h"

#include "base/error.h"
#include "base/strings.h"

namespace zond {
namespace {

CToken take_c_token(std::string_view& source) {
  const char first = source.front();
  size_t length = 1;
  if (first == '"' || first == '\'') {
    while (length < source.size() && source[length] != first) length += source[length] == '\\' ? 2 : 1;
    if (length >= source.size()) throw Error("a quote is not closed");
    const CToken token{first == '"' ? CToken::Kind::string : CToken::Kind::character, source.substr(1, length - 1)};
    source.remove_prefix(length + 1);
    return token;
  }

  CToken token{CToken::Kind::punctuator};
  if (is_identifier_char(first)) {
    token.kind = is_digit(first) ? CToken::Kind::number : CToken::Kind::name;
    while (length < source.size() && is_identifier_char(source[length])) ++length;
  }
  for (const std::string_view pair : {"->", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "++", "--"}) {
    if (source.starts_with(pair)) length = 2;
  }
  token.text = source.substr(0, length);
  source.remove_prefix(length);
  return token;
}

}  // namespace

CTokens::CTokens(std::string_view source) {
  for (source = trim(source); !source.empty(); source = trim(source)) tokens_.push_back(take_c_token(source));
  tokens_.emplace_back();
}

const CToken& CTokens::take() {
  if (at_end()) throw Error("the text ends too soon");
  return tokens_[next_++];
}

bool CTokens::is(std::string_view text, size_t ahead) const {
  const CToken& token = peek(ahead);
  return token.text == text && (token.kind == CToken::Kind::name || token.kind == CToken::Kind::punctuator);
}

bool CTokens::accept(std::string_view text) {
  if (!is(text)) return false;
  ++next_;
  return true;
}

void CTokens::expect(std::string_view text) {
  if (!accept(text)) throw Error("expected '" + std::string(text) + "' before '" + std::string(peek().text) + "'");
}

void CTokens::skip_parenthesized() {
  for (int depth = 1; depth > 0; take()) depth += is("(") ? 1 : is(")") ? -1 : 0;
}

std::string unescape_c(std::string_view literal) {
  constexpr std::string_view kLetters = "abtnvfr";  // for the codes 7 to 13
  std::string text;
  while (!literal.empty()) {
    const bool is_escape = literal.size() > 1 && take_prefix(literal, "\\");
    const bool is_hex = is_escape && literal.size() > 1 && take_prefix(literal, "x");
    unsigned code = static_cast<unsigned char>(literal.front());
    size_t length = 1;
    if (is_hex || (is_escape && is_digit(literal.front()))) {
      const std::string_view digits = literal.substr(0, is_hex ? 2 : 3);
      const char* end = std::from_chars(digits.begin(), digits.end(), code, is_hex ? 16 : 8).ptr;
      length = std::max<size_t>(end - digits.data(), 1);
    } else if (const size_t letter = kLetters.find(literal.front()); is_escape && letter != kLetters.npos) {
      code = 7 + letter;
    }
    text += static_cast<char>(code);
    literal.remove_prefix(length);
  }
  return text;
}

}  // namespace zond
