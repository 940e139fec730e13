#pragma once

#include "actors/queue/server/desk.hpp"

namespace troupe::actors::queue {

/// The server's side of grid jobs.
class grid_desk : public desk {
public:
  using desk::desk;

private:
  bool receive(const message&) override { return false; }
};

}  // namespace troupe::actors::queue
