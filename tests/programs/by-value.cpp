// Arguments that no single register holds.
#include <cstdio>
#include <string>
#include <string_view>

struct Box {
  long left, top, right, bottom;
};

extern "C" {

[[gnu::noipa]] long area(Box box) { return (box.right - box.left) * (box.bottom - box.top); }
[[gnu::noipa]] size_t greet(const std::string& name, std::string copy, std::string_view part) {  // NOLINT: a copy it is
  return name.size() + copy.size() + part.size();
}
}

int main(int argc, char** argv) {
  const std::string name = "a name that is too long to lie in the string itself";
  std::printf("%ld %zu %s\n", area({1, 2, 4, argc + 4}), greet(name, "short", std::string_view(name).substr(2, 4)),
              argv[0]);
}
