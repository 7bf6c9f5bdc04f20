// C++ whose every call is known in advance. It includes no header, which keeps it quick to build.
#define PROBED __attribute__((noipa))

volatile long total;

namespace net {

struct Endpoint {
  int port = 8080;
};

class Connection : public Endpoint {
 public:
  enum class State : char { idle, open };

  PROBED int send(int byte) { return sent_ += byte; }
  PROBED int send(const char* text, const int& length) { return sent_ += text[0] + length; }

  // An exception passes through it, and it ends in a tail call.
  PROBED int receive(int limit) {
    total = check(limit);
    return check(limit + 1);
  }

  __attribute__((always_inline)) void touch(int times) const { total = times; }

 private:
  PROBED static int check(int limit) {
    if (limit < 0) throw limit;
    return 2 * limit;
  }

  State state_ = State::open;
  int sent_ = 0;
};

}  // namespace net

namespace a_namespace_with_a_name_that_is_long::and_another_inside_it_that_is_no_shorter {
template <typename T>
PROBED T twice_the_value_that_it_is_given(T value) {
  return 2 * value;
}
}  // namespace a_namespace_with_a_name_that_is_long::and_another_inside_it_that_is_no_shorter

namespace {
PROBED void hidden() { total = 1; }
}  // namespace

// As rustc names `demo::parser::parse` and `demo::lexer::next`, in its older scheme and its newer.
PROBED void parse() __asm__("_ZN4demo6parser5parse17h0123456789abcdefE");
PROBED void next() __asm__("_RNvNtCs1234_4demo5lexer4next");
void parse() { total = 2; }
void next() { total = 3; }

int main() {
  namespace far = a_namespace_with_a_name_that_is_long::and_another_inside_it_that_is_no_shorter;
  net::Connection connection;
  for (int i = 1; i <= 3; ++i) connection.send(i);
  connection.send("hello", 5);
  connection.touch(4);
  int caught = 0;
  for (int limit = -2; limit < 3; ++limit) {
    try {
      connection.receive(limit);
    } catch (int) {
      ++caught;
    }
  }
  total = far::twice_the_value_that_it_is_given(1) + far::twice_the_value_that_it_is_given(2L);
  hidden();
  parse();
  next();
  return caught == 2 ? 0 : 1;
}
