#include "actors/gateway/routes.hpp"

namespace troupe::actors::gateway {

std::vector<route> web_routes() {
  return {};
}

}  // namespace troupe::actors::gateway
