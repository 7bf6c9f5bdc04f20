#include "agent/link/lz4.h"

#include <algorithm>

namespace zond::agent {
namespace {

constexpr size_t kShortestMatch = 4;
constexpr size_t kFarthestMatch = 65535;
constexpr size_t kLongestInToken = 15;
constexpr int kHashBits = 12;

// The format keeps matches away from the end, so that a reader can copy in whole words.
constexpr size_t kLastLiterals = 5;
constexpr size_t kLastMatchMargin = 12;

char* put_rest_of_length(char* out, size_t length) {
  if (length < kLongestInToken) return out;
  for (length -= kLongestInToken; length >= 255; length -= 255) *out++ = '\xff';
  *out++ = static_cast<char>(length);
  return out;
}

char* put_token_and_literals(char* out, ByteView literals, size_t extra_match) {
  *out++ = static_cast<char>(std::min(literals.size(), kLongestInToken) << 4 | std::min(extra_match, kLongestInToken));
  out = put_rest_of_length(out, literals.size());
  return out + literals.copy(out, literals.size());
}

}  // namespace

void compress_lz4(ByteView bytes, std::string& block) {
  block.resize(bytes.size() + bytes.size() / 255 + 16);
  const char* in = bytes.data();
  char* out = block.data();
  uint32_t last_seen_at[1 << kHashBits] = {};
  size_t written = 0;
  for (size_t at = 0; at + kLastMatchMargin <= bytes.size();) {
    const auto word = load<uint32_t>(in + at);
    uint32_t& seen_at = last_seen_at[word * 2654435761U >> (32 - kHashBits)];
    const size_t distance = at - seen_at;
    seen_at = at;
    if (distance == 0 || distance > kFarthestMatch || load<uint32_t>(in + at - distance) != word) {
      at += 1 + (at - written) / 64;  // ever faster through what does not compress
      continue;
    }
    size_t end = at + kShortestMatch;
    while (end + kLastLiterals < bytes.size() && in[end] == in[end - distance]) ++end;
    out = put_token_and_literals(out, bytes.substr(written, at - written), end - at - kShortestMatch);
    store(out, static_cast<uint16_t>(distance), needs_swap(false));
    out = put_rest_of_length(out + 2, end - at - kShortestMatch);
    written = at = end;
  }
  block.resize(put_token_and_literals(out, bytes.substr(written), 0) - block.data());
}

}  // namespace zond::agent
