#include "ui/http/http_server.h"

#include <httplib.h>
#include <sys/socket.h>

namespace zond {
namespace {

// A connection holds its thread while it is open, and a browser opens six.
constexpr size_t kServerThreads = 32;

HttpRequest take_request(const httplib::Request& request) {
  // On loopback, compressing costs far more than it saves. Nothing here is served in ranges.
  auto& plain = const_cast<httplib::Request&>(request);
  plain.headers.erase("Accept-Encoding");
  plain.ranges.clear();
  return {request.method, request.path, request.params, request.get_header_value("Host"),
          request.has_header("Origin") ? std::optional(request.get_header_value("Origin")) : std::nullopt};
}

void put_stream(const HttpStream& stream, const std::string& type, httplib::Response& response) {
  const auto send = [next_part = stream.next_part](size_t offset, httplib::DataSink& sink) {
    const std::optional<std::string> part = next_part(offset);
    return part && sink.write(part->data(), part->size());
  };
  const auto end = [on_end = stream.on_end](bool /*has_succeeded*/) { on_end(); };
  if (!stream.size) return response.set_chunked_content_provider(type, send, end);
  response.set_content_provider(
      *stream.size, type,
      [send](size_t offset, size_t /*length*/, httplib::DataSink& sink) { return send(offset, sink); }, end);
}

void put_response(const HttpResponse& answer, httplib::Response& response) {
  response.status = answer.status;
  for (const auto& [name, value] : answer.headers) response.set_header(name, value);
  if (answer.stream) return put_stream(*answer.stream, answer.type, response);
  if (!answer.type.empty()) response.set_content(answer.body, answer.type);
}

class HttplibServer : public HttpServer {
 public:
  explicit HttplibServer(const Settings& settings) {
    server_.new_task_queue = [] { return new httplib::ThreadPool(kServerThreads); };
    // The library's default, SO_REUSEPORT, would let another program listen on the same port.
    server_.set_socket_options([](int socket) {
      const int yes = 1;
      ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    });
    server_.set_tcp_nodelay(true).set_keep_alive_timeout(1).set_keep_alive_max_count(1000);
    server_.set_default_headers({settings.headers.begin(), settings.headers.end()});
    server_.set_pre_routing_handler(
        [handle = settings.handle](const httplib::Request& request, httplib::Response& response) {
          put_response(handle(take_request(request)), response);
          return httplib::Server::HandlerResponse::Handled;
        });
  }

  int bind(uint16_t port) override {
    if (port == 0) return server_.bind_to_any_port("127.0.0.1");
    return server_.bind_to_port("127.0.0.1", port) ? port : -1;
  }

  void run() override { server_.listen_after_bind(); }
  bool is_running() const override { return server_.is_running(); }
  void stop() override { server_.stop(); }

 private:
  httplib::Server server_;
};

}  // namespace

HttpServer* zond_new_http_server(const HttpServer::Settings& settings) { return new HttplibServer(settings); }

}  // namespace zond
