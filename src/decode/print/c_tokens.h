#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace zond {

struct CToken {
  enum class Kind : uint8_t { end, name, number, string, character, punctuator };

  Kind kind = Kind::end;
  std::string_view text;  // a string or character is without its quotes, and still has its escapes
};

// The tokens of a piece of C, to be read one by one. Throws Error.
class CTokens {
 public:
  explicit CTokens(std::string_view source);

  const CToken& peek(size_t ahead = 0) const { return tokens_[std::min(next_ + ahead, tokens_.size() - 1)]; }
  bool at_end() const { return peek().kind == CToken::Kind::end; }
  const CToken& take();

  // These are for names and punctuators.
  bool is(std::string_view text, size_t ahead = 0) const;
  bool accept(std::string_view text);
  void expect(std::string_view text);

  // Skips to just after the parenthesis that closes the one last taken.
  void skip_parenthesized();

 private:
  std::vector<CToken> tokens_;
  size_t next_ = 0;
};

// Replaces the escapes of a C string literal.
std::string unescape_c(std::string_view literal);

}  // namespace zond
