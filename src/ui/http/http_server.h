#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

namespace zond {

struct HttpRequest {
  std::string method;
  std::string path;
  std::multimap<std::string, std::string> query;
  std::string host;
  std::optional<std::string> origin;
};

// A body that is sent part by part.
struct HttpStream {
  std::optional<size_t> size;                                          // none for one that goes on and on
  std::function<std::optional<std::string>(size_t offset)> next_part;  // nothing breaks it off
  std::function<void()> on_end = [] {};
};

struct HttpResponse {
  int status = 200;
  std::string type;
  std::string body;
  std::optional<HttpStream> stream;  // in place of the body
  std::map<std::string, std::string> headers;
};

// HTTP on 127.0.0.1.
class HttpServer {
 public:
  struct Settings {
    std::function<HttpResponse(const HttpRequest&)> handle;  // called in many threads at once
    std::map<std::string, std::string> headers;              // of every response
  };

  virtual ~HttpServer() = default;

  // Port 0 is any free one. Returns the port, or -1 with errno set.
  virtual int bind(uint16_t port) = 0;

  // Serves until stop(), which does nothing before is_running().
  virtual void run() = 0;
  virtual bool is_running() const = 0;
  virtual void stop() = 0;
};

// The one symbol of the module that an ordinary build makes of this. The caller owns the server.
extern "C" [[gnu::visibility("default")]] HttpServer* zond_new_http_server(const HttpServer::Settings& settings);

}  // namespace zond
