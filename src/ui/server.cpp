#include "ui/server.h"

#include <fmt/core.h>
#include <httplib.h>
#include <poll.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

#include "base/interruption.h"
#include "base/strings.h"
#include "output/output.h"
#include "ui/page_files.h"
#include "ui/workbench.h"

namespace zond {
namespace {

// A connection holds its thread while it is open, and a browser opens six.
constexpr size_t kServerThreads = 32;
constexpr int kStateIntervalMs = 50;

std::string random_token() {
  uint64_t bits[2];
  if (::getrandom(bits, sizeof bits, 0) != sizeof bits) throw SystemError("cannot make a random token", errno);
  return fmt::format("{:016x}{:016x}", bits[0], bits[1]);
}

// The time that it takes does not tell where they differ.
bool is_same_secret(std::string_view given, std::string_view secret) {
  unsigned difference = given.size() != secret.size();
  for (size_t i = 0; i < std::min(given.size(), secret.size()); ++i) difference |= given[i] ^ secret[i];
  return difference == 0;
}

void wait_for_interruption(int milliseconds) {
  pollfd interruption{.fd = interruption_fd(), .events = POLLIN};
  ::poll(&interruption, 1, milliseconds);
}

void refuse(httplib::Response& response, int status, const Error& error, const std::string& field = {}) {
  JsonWriter json;
  json.open('{').member("message", std::string_view(error.what())).member("hint", error.hint()).member("field", field);
  response.status = status;
  response.set_content(json.close('}').text(), "application/json");
}

class PageServer {
 public:
  explicit PageServer(const UiSettings& settings) : workbench_(settings) {
    server_.new_task_queue = [] { return new httplib::ThreadPool(kServerThreads); };
    // The library's default, SO_REUSEPORT, would let another program listen on the same port.
    server_.set_socket_options([](int socket) {
      const int yes = 1;
      ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    });
    server_.set_tcp_nodelay(true).set_keep_alive_timeout(1).set_keep_alive_max_count(1000);
    server_.set_default_headers({{"Content-Security-Policy",
                                  "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
                                  "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
                                 {"X-Content-Type-Options", "nosniff"},
                                 {"Referrer-Policy", "same-origin"},
                                 {"Cache-Control", "no-store"}});
    server_.set_pre_routing_handler([this](const httplib::Request& request, httplib::Response& response) {
      handle(request, response);
      return httplib::Server::HandlerResponse::Handled;
    });
    port_ = settings.port == 0                                 ? server_.bind_to_any_port("127.0.0.1")
            : server_.bind_to_port("127.0.0.1", settings.port) ? settings.port
                                                               : -1;
    if (port_ < 0)
      throw SystemError(fmt::format("cannot listen on 127.0.0.1:{}", settings.port), errno, "--port chooses another");
  }

  std::string address() const { return fmt::format("http://127.0.0.1:{}/{}/", port_, token_); }

  void run() {
    std::atomic<bool> has_ended = false;
    std::thread listener([&] {
      server_.listen_after_bind();
      has_ended = true;
    });
    // stop() does nothing until the server runs.
    while (!has_ended && !(is_interrupted() && server_.is_running())) wait_for_interruption(200);
    if (!has_ended) server_.stop();
    listener.join();
    if (!is_interrupted()) throw Error("the page's server cannot take connections any more");
  }

 private:
  // Another name for 127.0.0.1 would be another site's, which could then read the answers.
  bool is_from_own_page(const httplib::Request& request) const {
    const std::string host = request.get_header_value("Host");
    const std::string port = port_ == 80 ? "" : fmt::format(":{}", port_);
    if (host != "127.0.0.1" + port && host != "localhost" + port) return false;
    return !request.has_header("Origin") || request.get_header_value("Origin") == "http://" + host;
  }

  void handle(const httplib::Request& request, httplib::Response& response) {
    // On loopback, compressing costs far more than it saves. Nothing here is served in ranges.
    auto& plain = const_cast<httplib::Request&>(request);
    plain.headers.erase("Accept-Encoding");
    plain.ranges.clear();

    std::string_view path = request.path;
    take_prefix(path, "/");
    const bool has_slash = contains(path, "/");
    if (!is_from_own_page(request)) return refuse(response, 403, Error("this request is from another site"));
    if (!is_same_secret(take_until(path, '/'), token_)) {
      return refuse(response, 403,
                    Error("the token is missing or wrong", "open the whole address that `zond ui` printed"));
    }
    if (!has_slash) return response.set_redirect(request.path + "/");
    try {
      response.status = 200;
      route(path, request, response);
    } catch (const FieldError& error) {
      refuse(response, 400, error, error.field());
    } catch (const Error& error) {
      refuse(response, 400, error);
    } catch (const std::exception& error) {
      refuse(response, 500, Error(error.what()));
    }
  }

  void route(std::string_view path, const httplib::Request& request, httplib::Response& response) {
    const Parameters query(request.params);
    const bool is_get = request.method == "GET";
    if (const auto file = is_get ? find_page_file(path) : std::nullopt) {
      return response.set_content(file->content.data(), file->content.size(), file->type);
    }
    if (is_get && path == "api/states") return send_states(query.text("page"), response);
    if (is_get && path == "api/recording") return send_recording(response);

    std::optional<std::string> json;
    if (take_prefix(path, "api/") && (is_get || request.method == "POST")) {
      json = is_get ? workbench_.look(path, query) : workbench_.act(path, query);
    }
    if (!json) return refuse(response, 404, Error("there is no such thing here"));
    response.set_content(*json, "application/json");
  }

  // An event stream with each new state. It stays open as long as the page does, even one in the background, whose
  // timers are stopped.
  void send_states(const std::string& page, httplib::Response& response) {
    if (!workbench_.page_comes(page)) return refuse(response, 503, Error("too many pages are open"));
    response.set_chunked_content_provider(
        "text/event-stream",
        [this, sent = std::string(), quiet_ms = 0](size_t /*offset*/, httplib::DataSink& sink) mutable {
          std::string state = workbench_.state();
          const std::string event = state != sent ? "data: " + state + "\n\n" : quiet_ms >= 500 ? ":\n\n" : "";
          sent = std::move(state);
          quiet_ms = event.empty() ? quiet_ms + kStateIntervalMs : 0;
          if (!event.empty() && !sink.write(event.data(), event.size())) return false;
          wait_for_interruption(kStateIntervalMs);
          return !is_interrupted();
        },
        [this, page](bool /*has_succeeded*/) { workbench_.page_leaves(page); });
  }

  void send_recording(httplib::Response& response) {
    const auto file = std::make_shared<InputFile>(workbench_.open_saved(), "the recording");
    response.set_header("Content-Disposition", "attachment; filename=\"trace.dat\"");
    response.set_content_provider(
        file->size(), "application/octet-stream", [file](size_t offset, size_t length, httplib::DataSink& sink) {
          try {
            const std::string bytes = file->read_some(offset, std::min<size_t>(length, 1 << 20));
            return !bytes.empty() && sink.write(bytes.data(), bytes.size());
          } catch (const Error&) {
            return false;
          }
        });
  }

  Workbench workbench_;
  const std::string token_ = random_token();
  httplib::Server server_;
  int port_ = -1;
};

}  // namespace

void serve_page(const UiSettings& settings) {
  PageServer server(settings);
  catch_interruptions();
  try_write_all(STDOUT_FILENO, server.address() + "\n");
  tell_user("open this address in a browser on this machine, and keep it to yourself; Ctrl-C ends");
  server.run();
}

}  // namespace zond
