#include "actors/gateway/routes.hpp"

namespace troupe::actors::gateway {

std::vector<route> member_routes() {
  return {};
}

}  // namespace troupe::actors::gateway
