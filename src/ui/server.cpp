#include "ui/server.h"

#include <fmt/core.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/random.h>

#include "base/interruption.h"
#include "output/diagnostics.h"
#include "ui/child_output.h"
#include "ui/http_loader.h"
#include "ui/page_files.h"
#include "ui/workbench.h"

namespace zond {
namespace {

constexpr int kStateIntervalMs = 50;
constexpr int kLongestQuietMs = 500;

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

HttpResponse refusal(int status, const Error& error, const std::string& field = {}) {
  JsonWriter json;
  write_problem(json, {error.what(), error.hint()}, field);
  return {status, "application/json", json.text()};
}

class PageServer {
 public:
  explicit PageServer(const UiSettings& settings)
      : workbench_(settings),
        server_(load_http_server(
            {.handle = [this](const HttpRequest& request) { return handle(request); },
             .headers = {{"Content-Security-Policy",
                          "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
                          "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
                         {"X-Content-Type-Options", "nosniff"},
                         {"Referrer-Policy", "same-origin"},
                         {"Cache-Control", "no-store"}}})),
        port_(server_->bind(settings.port)) {
    if (port_ < 0)
      throw SystemError(fmt::format("cannot listen on 127.0.0.1:{}", settings.port), errno, "--port chooses another");
  }

  std::string address() const { return fmt::format("http://127.0.0.1:{}/{}/", port_, token_); }

  void run() {
    std::atomic<bool> has_ended = false;
    std::thread listener([&] {
      server_->run();
      has_ended = true;
    });
    while (!has_ended && !(is_interrupted() && server_->is_running())) wait_for_interruption(200);
    if (!has_ended) server_->stop();
    listener.join();
    if (!is_interrupted()) throw Error("the page's server cannot take connections any more");
  }

 private:
  // Another name for 127.0.0.1 would be another site's, which could then read the answers.
  bool is_from_own_page(const HttpRequest& request) const {
    const std::string port = port_ == 80 ? "" : fmt::format(":{}", port_);
    if (request.host != "127.0.0.1" + port && request.host != "localhost" + port) return false;
    return !request.origin || *request.origin == "http://" + request.host;
  }

  HttpResponse handle(const HttpRequest& request) {
    std::string_view path = request.path;
    take_prefix(path, "/");
    const bool has_slash = contains(path, "/");
    if (!is_from_own_page(request)) return refusal(403, Error("this request is from another site"));
    if (!is_same_secret(take_until(path, '/'), token_))
      return refusal(403, Error("the token is missing or wrong", "open the whole address that `zond ui` printed"));
    if (!has_slash) return {.status = 302, .headers = {{"Location", request.path + "/"}}};
    try {
      return route(path, request);
    } catch (const FieldError& error) {
      return refusal(400, error, error.field());
    } catch (const Error& error) {
      return refusal(400, error);
    } catch (const std::exception& error) {
      return refusal(500, Error(error.what()));
    }
  }

  HttpResponse route(std::string_view path, const HttpRequest& request) {
    const Parameters query(request.query);
    const bool is_get = request.method == "GET";
    if (const auto file = is_get ? find_page_file(path) : std::nullopt)
      return {.type = file->type, .body = std::string(file->content)};
    if (is_get && path == "api/states") return states(query.text("page"));
    if (is_get && path == "api/recording") return recording();

    std::optional<std::string> json;
    if (take_prefix(path, "api/") && (is_get || request.method == "POST"))
      json = is_get ? workbench_.look(path, query) : workbench_.act(path, query);
    if (!json) return refusal(404, Error("there is no such thing here"));
    return {.type = "application/json", .body = std::move(*json)};
  }

  // The next state after `sent`, or after a while a comment, whose writing finds out that the page has gone.
  std::optional<std::string> next_state_event(std::string& sent) {
    for (int quiet_ms = 0; !is_interrupted(); quiet_ms += kStateIntervalMs) {
      if (!sent.empty()) wait_for_interruption(kStateIntervalMs);
      if (std::string state = workbench_.state(); state != sent) return "data: " + (sent = std::move(state)) + "\n\n";
      if (quiet_ms >= kLongestQuietMs) return ":\n\n";
    }
    return std::nullopt;
  }

  // An event stream with each new state. It stays open as long as the page does, even one in the background, whose
  // timers are stopped.
  HttpResponse states(const std::string& page) {
    if (!workbench_.page_comes(page)) return refusal(503, Error("too many pages are open"));
    const auto sent = std::make_shared<std::string>();
    return {.type = "text/event-stream",
            .stream = HttpStream{.next_part = [this, sent](size_t /*offset*/) { return next_state_event(*sent); },
                                 .on_end = [this, page] { workbench_.page_leaves(page); }}};
  }

  HttpResponse recording() {
    const auto file = std::make_shared<InputFile>(workbench_.open_saved(), "the recording");
    const auto next_part = [file](size_t offset) -> std::optional<std::string> {
      try {
        std::string bytes = file->read_some(offset, std::min<uint64_t>(file->size() - offset, kMebibyte));
        if (!bytes.empty()) return bytes;
      } catch (const Error&) {
        // The download then ends short, which the browser reports.
      }
      return std::nullopt;
    };
    return {.type = "application/octet-stream",
            .stream = HttpStream{file->size(), next_part},
            .headers = {{"Content-Disposition", "attachment; filename=\"trace.dat\""}}};
  }

  Workbench workbench_;
  const std::string token_ = random_token();
  std::unique_ptr<HttpServer> server_;
  int port_;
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
