#include "actors/queue/job/job.hpp"

#include <climits>

#include "actors/protocol/attributes.hpp"
#include "actors/queue/job/work_limits.hpp"
#include "runtime/dag/attributes.hpp"
#include "runtime/submit/file_lists.hpp"
#include "runtime/submit/job_urls.hpp"
#include "runtime/submit/match_macros.hpp"

namespace troupe::actors::queue {

namespace {

runner runner_of(const classad::ad& common) {
  if (is_workflow(common)) return runner::workflow;
  constexpr std::int64_t grid_universe = 9;
  return common.integer(attr::job_universe) == grid_universe ? runner::grid : runner::slots;
}

/// A literal only, so that it is the same after every restart.
std::optional<int> fixed_number(const classad::ad& common, const classad::name& name) {
  const classad::expr* found = common.find(name);
  const std::int64_t number = found && found->literal() ? common.integer(name).value_or(-1) : -1;
  return number >= 0 && number <= INT_MAX ? std::optional(static_cast<int>(number)) : std::nullopt;
}

}  // namespace

std::shared_ptr<const cluster> make_cluster(std::uint64_t serial, classad::ad content) {
  const shared_ad shared = share(std::move(content));
  const std::optional<int> node = fixed_number(*shared, dag::attr::node_index);
  return std::make_shared<const cluster>(cluster{
      .serial = serial,
      .id = static_cast<int>(shared->integer(attr::cluster_id).value()),
      .owner = shared->string(attr::owner).value(),
      .ad = shared,
      .has_match_macros = submit::has_match_macros(*shared),
      .home = shared->string(home_server_node).value_or(""),
      .run_by = runner_of(*shared),
      .workflow = node ? fixed_number(*shared, dag::attr::workflow_id).value_or(0) : 0,
      .node = static_cast<std::uint32_t>(node.value_or(0)),
      .is_capped = fixed_number(*shared, attr::job_materialize_limit) > 0 && !is_workflow(*shared),
  });
}

job make_job(std::shared_ptr<const cluster> of, classad::ad differences) {
  differences.set_parent(of->ad);
  job made{.cluster = std::move(of), .ad = std::move(differences)};
  made.proc = static_cast<int>(made.ad.integer(attr::proc_id).value());
  made.status = static_cast<job_status>(made.ad.integer(attr::job_status).value());
  made.engaged = made.cluster->run_by != runner::slots && made.ad.find_own(engaged_since) != nullptr;
  made.awaits_turn = made.cluster->is_capped && made.ad.find_own(attr::awaits_turn) != nullptr;
  return made;
}

std::int64_t most_active_jobs(const job& row) {
  const classad::expr* found = row.ad.find(attr::job_materialize_limit);
  const std::int64_t most = found && found->literal() ? found->literal()->as_integer().value_or(0) : 0;
  return most > 0 ? most : INT_MAX;
}

job_ptr frozen(const job& row, const std::string& server) {
  auto changed = std::make_shared<job>(row);
  changed->ad.set(moving_to, server);
  changed->moving = true;
  if (row.cluster->is_capped) {
    // It gives up its place here, and needs one wherever it ends up.
    changed->ad.set(attr::awaits_turn, true);
    changed->awaits_turn = true;
  }
  return changed;
}

job_ptr thawed(const job& row) {
  auto changed = std::make_shared<job>(row);
  changed->ad.erase(moving_to);
  changed->moving = false;
  return changed;
}

classad::ad whole_ad(const classad::ad& row) {
  classad::ad whole = row;
  whole.set(attr::global_job_id, row.evaluate(attr::global_job_id));
  return whole;
}

shared_ad visible_ad(const job_ptr& row, const caller& by) {
  static const std::array<classad::name, 2> private_attributes{"Environment", "Env"};
  if (by.admin || by.user == row->cluster->owner) return {row, &row->ad};
  classad::ad shown = row->ad;
  for (const classad::name& name : private_attributes) {
    if (shown.contains(name)) shown.set(name, {});
  }
  const classad::work_allowance allowance(attribute_steps);
  for (const classad::name& name : submit::attributes_with_urls()) {
    const classad::expr* given = shown.find(name);
    if (!given) continue;
    // A literal needs no steps, which a costly neighbour may have used up.
    const classad::value files = given->literal() ? *given->literal() : shown.evaluate(name);
    if (files.is_error() || files.text().find("://") != std::string_view::npos) shown.set(name, {});
  }
  return share(std::move(shown));
}

bool is_workflow(const classad::ad& common) {
  const classad::expr* mark = common.find(dag::attr::is_workflow);
  return mark && *mark == classad::expr(true) && common.integer(attr::total_submit_procs) == 1;
}

bool runs_beside_server(const classad::ad& job) {
  constexpr std::int64_t scheduler_universe = 7;
  constexpr std::int64_t local_universe = 12;
  const auto universe = job.integer(attr::job_universe);
  return universe == scheduler_universe || universe == local_universe;
}

std::string log_path(const classad::ad& job) {
  const auto path = job.string(attr::user_log);
  if (!path || path->empty() || path == "/dev/null") return {};
  return submit::path_from(job.string(attr::iwd).value_or("/"), *path);
}

}  // namespace troupe::actors::queue
