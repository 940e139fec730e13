#include "actors/gateway/routes.hpp"

namespace troupe::actors::gateway {

std::vector<route> dag_routes() {
  return {};
}

}  // namespace troupe::actors::gateway
