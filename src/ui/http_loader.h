#pragma once

#include <memory>

#include "ui/http/http_server.h"

namespace zond {

// Throws Error, as when a library that it needs is not installed.
std::unique_ptr<HttpServer> load_http_server(const HttpServer::Settings& settings);

}  // namespace zond
