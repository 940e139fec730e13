#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "actors/gateway/forwarding/pages.hpp"
#include "actors/gateway/forwarding/reach.hpp"
#include "actors/gateway/replies.hpp"

// Finding jobs by id at every server. An id says nothing of where its job is, so all are asked.
namespace troupe::actors::gateway {

/// The servers that one request asks. One that fails is asked no more.
struct canvass {
  std::vector<pool_server> servers;
  std::vector<missing_server> missing = {};

  void give_up_on(const pool_server& server, const net::response& answer);
};
using shared_canvass = std::shared_ptr<canvass>;

/// Of all the pool's servers.
void start_canvass(conversation& talk, std::function<void(conversation&, const shared_canvass&)> next);

struct pool_query {
  std::vector<id_pattern> ids;
  std::size_t limit = 1;
  /// Empty for whole ads.
  std::string projection = placing_attributes;
  std::string constraint = {};
  /// These select among this node's jobs alone.
  std::string owners = {};
};

/// Asks each of `places`' servers for a page. Those that fail have none.
void read_pages(conversation& talk, const shared_canvass& asked, job_source source, const pool_query& query,
                const history_places& places,
                std::function<void(conversation&, std::vector<server_page>&)> next);
history_places same_place(const canvass& asked, std::optional<std::uint64_t> after = {});

void gather_queue(conversation& talk, const shared_canvass& asked, const pool_query& query,
                  std::optional<std::uint64_t> after,
                  const std::function<void(conversation&, queue_merger&)>& next);

/// Whether `page`, which this node's server gave, is all that the pool has for `ids`. It asks no other node.
void check_all_here(conversation& talk, const std::vector<id_pattern>& ids, const server_page& page,
                    std::function<void(conversation&, bool)> next);

/// Strikes the missing servers off, if the others have all the jobs of `ids` in their queues or histories.
void excuse_missing(conversation& talk, const shared_canvass& asked, const std::vector<id_pattern>& ids,
                    const conversation::step& next);

/// A server with a job of that id in its queue, or else in its history. If none has one and some server is
/// missing, the reply is 502.
void locate_job(conversation& talk, id_pattern id,
                std::function<void(conversation&, const std::optional<pool_server>&)> next);

}  // namespace troupe::actors::gateway
