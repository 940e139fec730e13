#include "cli/client/queue_source.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <ctime>

#include "cli/client/mirror_source.hpp"
#include "cli/output/times.hpp"
#include "runtime/system/account.hpp"
#include "runtime/system/text.hpp"

namespace troupe::cli {

namespace {

std::string banner_of(std::string_view name, std::string_view address) {
  return fmt::format("\n\n-- Schedd: {} : {} @ {}\n", one_line(name), one_line(address),
                     format_timestamp(std::time(nullptr)));
}

class served_queue : public queue_source {
public:
  explicit served_queue(client& server) : server_(server) {}

  void queue(const job_query& query, const ad_visitor& visit) override { read(&client::queue, query, visit); }
  void history(const job_query& query, const ad_visitor& visit) override {
    read(&client::history, query, visit);
  }
  queue_totals totals() override { return server_.totals(); }
  std::string user() override { return server_.node().user; }
  std::string banner() override { return banner_of(server_.server().name, server_.server().address); }
  client* gateway() override { return &server_; }

  /// Empty unless a listing lacks some jobs.
  std::string gap;

private:
  void read(void (client::*list)(const job_query&, const ad_visitor&), const job_query& query,
            const ad_visitor& visit) {
    try {
      (server_.*list)(query, visit);
    } catch (const listing_incomplete& fault) {
      gap = fault.what();
    }
  }

  client& server_;
};

class mirrored_queues : public queue_source {
public:
  explicit mirrored_queues(mirror_source& mirror) : mirror_(mirror) {}

  void queue(const job_query& query, const ad_visitor& visit) override { mirror_.queue(query, visit); }
  void history(const job_query& query, const ad_visitor& visit) override { mirror_.history(query, visit); }
  queue_totals totals() override { return mirror_.totals(user()); }
  std::string user() override { return user_name(::geteuid()); }
  std::string banner() override {
    return banner_of(fmt::to_string(fmt::join(mirror_.servers(), ", ")), "<mirror>");
  }
  client* gateway() override { return nullptr; }

private:
  mirror_source& mirror_;
};

}  // namespace

bool read_sources(const config::settings& settings, const destination& where,
                  const std::function<void(queue_source&)>& use) {
  if (where.mirror) {
    if (!where.pool.empty())
      throw input_error("--mirror reads MIRROR_DATABASE_URL, so it cannot go with -pool");
    mirror_source mirror(settings, where.name);
    fmt::print(stderr, "{}", mirror.freshness());
    mirrored_queues source(mirror);
    use(source);
    return true;
  }
  client gateway = connect(settings, where);
  if (where.global) {
    return for_each_server(gateway, [&](client& server) {
      served_queue source(server);
      use(source);
    });
  }
  served_queue source(gateway);
  use(source);
  std::fflush(stdout);
  if (!source.gap.empty()) fmt::print(stderr, "ERROR: {}\n", one_line(source.gap));
  return source.gap.empty();
}

}  // namespace troupe::cli
