#include "actors/simulation/checks.hpp"
#include "actors/simulation/window.hpp"
#include "actors/simulation/workloads.hpp"

namespace troupe::actors::simulation {

namespace {

std::int64_t in_link_logs(const trial_pool& pool, std::string_view text) {
  std::int64_t lines = 0;
  for (const part each : all_parts) lines += lines_holding(pool.folder(each) / "log/LinkLog", text);
  return lines;
}

}  // namespace

void run_reconnect(trial& run) {
  const sizes& size = run.size;
  trial_pool pool(run.place, size.nodes, size.slots, run.knobs);
  pool.submit(size.slots, endless_seconds);
  await_running(pool, size.slots);
  const auto links_made = [&] { return lines_holding(pool.folder(part::fleet) / "log/LinkLog", " is up: "); };
  const std::int64_t links_before = links_made();

  pool.kill(part::manager);
  for (const stopwatch down; down.seconds() < static_cast<double>(size.duration);)
    pool.pause(std::chrono::milliseconds(100));
  const stopwatch since_start;
  pool.start(part::manager);
  window back(pool, run.found);
  pool.await("the nodes to return", [&] {
    back.sample();
    return links_made() >= links_before + size.nodes && pool.machines("true") == size.nodes + size.slots;
  });
  run.found.add("From the manager's start until it shows every slot", since_start.seconds(), "s");
  back.close();
  check_running(pool, size.slots);
  run.found.add("Links made again", links_made() - links_before);
  run.found.add("Timeouts of dials, handshakes and links", in_link_logs(pool, "after a long wait") +
                                                               in_link_logs(pool, "took too long") +
                                                               in_link_logs(pool, "has been silent"));
}

}  // namespace troupe::actors::simulation
