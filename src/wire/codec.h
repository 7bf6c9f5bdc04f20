#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "base/bytes.h"
#include "base/error.h"

// A struct crosses the wire if it lists its members: `void members(auto& visit) { visit(a, b); }`.
// Numbers are little-endian at their own width; strings and vectors have a 32-bit count first.
namespace zond::wire {

class Encoder {
 public:
  explicit Encoder(std::string& out) : out_(out) {}

  template <typename... Ts>
  void operator()(const Ts&... values) {
    (put(values), ...);
  }

 private:
  template <typename T>
  void put(const T& value) {
    if constexpr (std::is_enum_v<T> || std::is_same_v<T, bool>) {
      put(static_cast<uint8_t>(value));
    } else if constexpr (std::is_integral_v<T>) {
      out_.resize(out_.size() + sizeof value);
      store(out_.data() + out_.size() - sizeof value, value, needs_swap(false));
    } else if constexpr (std::is_same_v<T, double>) {
      put(std::bit_cast<uint64_t>(value));
    } else {
      const_cast<T&>(value).members(*this);
    }
  }
  void put(std::string_view text) {
    put(static_cast<uint32_t>(text.size()));
    out_ += text;
  }
  void put(const std::string& text) { put(std::string_view(text)); }
  template <typename T>
  void put(const std::vector<T>& items) {
    put(static_cast<uint32_t>(items.size()));
    for (const T& item : items) put(item);
  }

  template <typename T>
  void put(const std::optional<T>& item) {
    put(item.has_value());
    if (item) put(*item);
  }

  std::string& out_;
};

// The other end is not trusted: every count is checked, and memory grows only with the bytes that really came.
class Decoder {
 public:
  explicit Decoder(ByteView in) : in_(in) {}

  template <typename... Ts>
  void operator()(Ts&... values) {
    (get(values), ...);
  }

 private:
  // Apart, so that take() is small enough to be inlined.
  [[noreturn, gnu::cold, gnu::noinline]] static void refuse() {
    throw Error("a message between zond and zond-agent is cut short");
  }
  ByteView take(size_t count) {
    if (count > in_.size()) refuse();
    const ByteView taken(in_.data(), count);
    in_.remove_prefix(count);
    return taken;
  }
  uint32_t take_count() { return load<uint32_t>(take(4).data(), needs_swap(false)); }

  template <typename T>
  void get(T& value) {
    if constexpr (std::is_enum_v<T> || std::is_same_v<T, bool>) {
      value = static_cast<T>(load<uint8_t>(take(1).data()));
    } else if constexpr (std::is_integral_v<T>) {
      value = load<T>(take(sizeof value).data(), needs_swap(false));
    } else if constexpr (std::is_same_v<T, double>) {
      value = std::bit_cast<double>(load<uint64_t>(take(sizeof value).data(), needs_swap(false)));
    } else {
      value.members(*this);
    }
  }
  void get(std::string_view& text) { text = take(take_count()); }
  void get(std::string& text) { text = take(take_count()); }
  template <typename T>
  void get(std::vector<T>& items) {
    items.clear();
    for (uint32_t left = take_count(); left > 0; --left) get(items.emplace_back());
  }

  template <typename T>
  void get(std::optional<T>& item) {
    take(1)[0] != 0 ? get(item.emplace()) : item.reset();
  }

  ByteView in_;
};

}  // namespace zond::wire
