#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <string>
#include <vector>

#include "base/bytes.h"
#include "wire/frames.h"

// A member sends one Ask and gets Printed messages and then Ended. Closing its side of the socket stops the capture.
namespace zond::share {

constexpr size_t kLongestAsk = 16384;

struct Ask {
  static constexpr uint8_t kType = 1;
  std::vector<std::string> arguments;  // none, from root, ends the service
  void members(auto& visit) { visit(arguments); }
};

struct Printed {
  static constexpr uint8_t kType = 2;
  bool is_stderr = false;
  ByteView bytes;
  void members(auto& visit) { visit(is_stderr, bytes); }
};

struct Ended {
  static constexpr uint8_t kType = 3;
  int32_t status = 0;
  std::string error;  // if the service refused
  std::string hint;
  void members(auto& visit) { visit(status, error, hint); }
};

template <typename Message>
std::string bytes_of(const Message& message) {
  std::string bytes;
  wire::append_frame(bytes, message);
  return bytes;
}

inline sockaddr_un address_of(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  return address;
}

}  // namespace zond::share
