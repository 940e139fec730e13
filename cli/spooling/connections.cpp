#include "cli/spooling/connections.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace troupe::cli::spooling {

void over_several_connections(client& node, std::size_t count,
                              const std::function<void(client&, std::size_t)>& work) {
  constexpr std::size_t most_connections = 8;
  constexpr std::size_t files_worth_a_connection = 4;
  std::atomic<std::size_t> next = 0;
  const auto take_turns = [&](client& own) {
    try {
      for (std::size_t index = next++; index < count; index = next++) work(own, index);
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> others;
  for (std::size_t made = 1; made < std::min(most_connections, count / files_worth_a_connection); ++made) {
    others.push_back(std::async(std::launch::async, [&take_turns, where = node.where()] {
      client own(where);
      take_turns(own);
    }));
  }
  take_turns(node);
  for (std::future<void>& each : others) each.get();
}

}  // namespace troupe::cli::spooling
