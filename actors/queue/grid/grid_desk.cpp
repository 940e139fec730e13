#include "actors/queue/grid/grid_desk.hpp"

#include <fmt/format.h>

#include "actors/protocol/attributes.hpp"
#include "actors/queue/job/work_limits.hpp"
#include "runtime/submit/grid.hpp"
#include "runtime/submit/support.hpp"
#include "runtime/system/error.hpp"

namespace troupe::actors::queue {

namespace {

const classad::name grid_resource{"GridResource"};
const classad::name grid_job_id{"GridJobId"};
const classad::name grid_job_status{"GridJobStatus"};
const classad::name unavailable_reason{"GridResourceUnavailableReason"};

/// Empty if it is none that Troupe knows.
std::string resource_of(const job& row) {
  try {
    return to_string(submit::parse_grid_resource(row.ad.string(grid_resource).value_or("")));
  } catch (const input_error&) {
    return {};
  }
}

attempt_outcome grid_outcome(const grid_ending& ending) {
  using enum grid_ending::kind;
  if (ending.how == held) return {.hold = hold_cause{ending.reason, static_cast<hold_code>(ending.number)}};
  if (ending.how != exited && ending.how != signalled) return {.interruption = ending.reason};
  return {.exit = eventlog::exit_status{ending.how == signalled, ending.number}};
}

classad::ad trouble_attributes(const std::string& cause, std::int64_t now) {
  return {{"GridResourceUnavailableTime", cause.empty() ? classad::expr() : classad::expr(now)},
          {unavailable_reason, cause.empty() ? classad::expr() : classad::expr(cause)}};
}

}  // namespace

void grid_desk::on_delegated(job_id id, const job_ptr& row) {
  unsorted_.erase(id);
  if (const auto queued = waiting_.extract(id))
    queued.mapped().first->second.waiting.erase(queued.mapped().second);
  if (const auto held = engaged_.find(id); held != engaged_.end()) {
    const bool wanted = row && (row->status == job_status::idle || row->status == job_status::running);
    if (wanted || (row && held->second.record.ending)) return;
    unwanted_.insert(id);
  } else if (row && row->engaged) {
    recovered_.insert(id);
  } else if (row && row->status == job_status::idle && !row->moving && !row->awaits_turn) {
    unsorted_.insert(id);
  } else {
    return;
  }
  review_soon();
}

void grid_desk::enqueue(const job& row) {
  const auto way = routes_.try_emplace({resource_of(row), row.cluster->owner}).first;
  const turn place{~row.ad.integer(attr::job_prio).value_or(0), row.id()};
  way->second.waiting.insert(place);
  waiting_.emplace(row.id(), std::pair(way, place));
}

void grid_desk::review_soon() {
  if (!std::exchange(review_queued_, true)) send(world().self(), review{});
}

bool grid_desk::receive(const message& content) {
  return dispatch(content, this, &grid_desk::on_report, &grid_desk::on_review, &grid_desk::on_trouble);
}

void grid_desk::on_review(const review&) {
  review_queued_ = false;
  for (const job_id id : std::exchange(recovered_, {})) resume(id);
  for (const job_id id : std::exchange(unwanted_, {})) withdraw(id);
  const classad::work_meter work;
  while (!unsorted_.empty() && work.steps() < batch_steps)
    enqueue(*queue().jobs().find(unsorted_.extract(unsorted_.begin()).value()));
  if (!unsorted_.empty()) review_soon();
  for (auto way = routes_.begin(); way != routes_.end(); ++way) {
    const route& jobs = way->second;
    while (!jobs.waiting.empty() && jobs.active < settings().most_grid_jobs) {
      if (work.steps() >= 2 * batch_steps) return review_soon();
      engage(way, queue().jobs().find(jobs.waiting.begin()->second));
    }
  }
}

void grid_desk::engage(route_map::iterator way, const job_ptr& row) {
  if (way->first.resource.empty()) return give_up(row, "The job has no GridResource that Troupe can reach");
  // An edit is checked without the job, so it may have asked for what no grid job can have.
  if (auto lack = submit::unsupported(row->ad.flattened())) return give_up(row, "Since an edit, " + *lack);
  const engagement& held = track(way, row,
                                 {fmt::format("troupe-{}-{:016x}", to_string(row->id()), world().random()),
                                  way->first.resource, row->ad.string(attr::iwd).value_or("/")});
  transition change = change_of(row->id());
  change.engage();
  change.note(held.record.as_attribute());
  if (row->ad.contains(grid_job_id)) change.note({{grid_job_id, {}}, {grid_job_status, {}}});
  if (!way->second.trouble.empty()) change.note(trouble_attributes(way->second.trouble, world().unix_time()));
  owner().apply_quietly(change);
  order(bridge_order::kind::start, row->id(), held);
}

void grid_desk::resume(job_id id) {
  const job_ptr row = queue().jobs().find(id);
  if (!row || !row->engaged) return;
  std::optional<grid_hand_over> record = grid_hand_over::read(row->ad);
  if (!record) return give_up(row, "The job's GridHandOver is damaged, so it cannot be followed");
  const auto way = routes_.try_emplace({record->resource, row->cluster->owner}).first;
  engagement& held = track(way, row, std::move(*record));
  if (const auto& ending = held.record.ending) {
    make_room(held);
    const bool withdrawn = ending->how == grid_ending::kind::withdrawn;
    order(withdrawn ? bridge_order::kind::withdraw : bridge_order::kind::forget, id, held);
  } else if (row->status == job_status::held || row->status == job_status::removed) {
    withdraw(id);
  } else {
    order(bridge_order::kind::resume, id, held);
  }
}

void grid_desk::withdraw(job_id id) {
  const auto found = engaged_.find(id);
  if (found == engaged_.end()) return;
  engagement& held = found->second;
  const bool in_queue = queue().jobs().find(id) != nullptr;
  if (!held.record.ending) {
    held.record.ending.emplace();
    if (in_queue) {
      transition change = change_of(id);
      change.note(held.record.as_attribute());
      owner().apply_quietly(change);
    }
    order(bridge_order::kind::withdraw, id, held);
  }
  if (in_queue) return;
  make_room(held);  // It was forced out, and nobody waits for the bridge.
  engaged_.erase(found);
}

void grid_desk::on_report(const bridge_report& report) {
  const auto found = engaged_.find(report.job);
  if (found == engaged_.end() || found->second.record.ticket != report.ticket) return;
  if (report.what == bridge_report::kind::forgotten) return conclude(report.job);
  if (!found->second.record.ending && !unwanted_.contains(report.job)) note_progress(report, found->second);
}

void grid_desk::note_progress(const bridge_report& report, engagement& held) {
  using enum bridge_report::kind;
  transition change = change_of(report.job);
  if (!report.remote_id.empty()) {
    held.record.remote_id = report.remote_id;
    change.note({{grid_job_id, held.record.resource + ' ' + report.remote_id}});
  }
  if (!report.status.empty()) change.note({{grid_job_status, report.status}});
  if (report.what == ended) held.record.ending = report.ending;
  // A short job may end between two status calls.
  if (report.what == running || (report.what == ended && grid_outcome(report.ending).exit))
    change.start_elsewhere(report.host.empty() ? held.record.resource : report.host);
  change.note(held.record.as_attribute());
  owner().apply_quietly(change);
  if (report.what == over || report.what == ended) make_room(held);
  if (report.what == ended) order(bridge_order::kind::forget, report.job, held);
}

void grid_desk::conclude(job_id id) {
  auto entry = engaged_.extract(id);
  engagement& held = entry.mapped();
  make_room(held);
  if (!queue().jobs().find(id)) return;
  transition change = change_of(id);
  if (!held.way->second.trouble.empty()) change.note(trouble_attributes("", 0));
  // A row that changes first is resumed as after a restart, and so comes here again.
  owner().disengage(std::move(change), grid_outcome(held.record.ending.value_or(grid_ending{})), [] {});
}

void grid_desk::on_trouble(const bridge_trouble& trouble) {
  const auto way = routes_.try_emplace(trouble.bridge).first;
  way->second.trouble = trouble.cause;
  const classad::ad facts = trouble_attributes(trouble.cause, world().unix_time());
  for (const auto& [id, held] : engaged_) {
    const job_ptr row = held.way == way ? queue().jobs().find(id) : nullptr;
    if (!row || row->ad.string(unavailable_reason).value_or("") == trouble.cause) continue;
    transition change = change_of(id);
    change.note(facts);
    owner().apply_quietly(change);
  }
}

void grid_desk::give_up(const job_ptr& row, std::string cause) {
  transition change = change_of(row->id());
  change.disengage({.hold = hold_cause{std::move(cause)}});
  owner().apply_quietly(change);
}

grid_desk::engagement& grid_desk::track(route_map::iterator way, const job_ptr& row, grid_hand_over record) {
  ++way->second.active;
  return engaged_[row->id()] = {way, std::move(record), shared_ad(row, &row->ad), /*active=*/true};
}

void grid_desk::make_room(engagement& held) {
  if (!std::exchange(held.active, false)) return;
  --held.way->second.active;
  if (!held.way->second.waiting.empty()) review_soon();
}

void grid_desk::order(bridge_order::kind what, job_id id, const engagement& held) {
  const grid_hand_over& record = held.record;
  answer_when_durable(
      {{world().self().node, names::bridges}},
      bridge_order{what, held.way->first, id, record.ticket, record.folder, record.remote_id, held.ad});
}

transition grid_desk::change_of(job_id id) const {
  return {queue().jobs().find(id), world().unix_time()};
}

}  // namespace troupe::actors::queue
