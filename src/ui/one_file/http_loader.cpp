#include "ui/http_loader.h"

namespace zond {

std::unique_ptr<HttpServer> load_http_server(const HttpServer::Settings& settings) {
  return std::unique_ptr<HttpServer>(zond_new_http_server(settings));
}

}  // namespace zond
