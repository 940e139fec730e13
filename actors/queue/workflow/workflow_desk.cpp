#include "actors/queue/workflow/workflow_desk.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "actors/protocol/attributes.hpp"
#include "actors/queue/workflow/journal.hpp"
#include "actors/queue/workflow/workflow.hpp"
#include "runtime/system/codec.hpp"

namespace troupe::actors::queue {

namespace {

constexpr std::string_view workflow_name_prefix = "workflow/";

bool node_job_has_ended(const job& row) {
  return row.at_rest() && row.has_ended();
}

int return_value_of(const job& row) {
  if (row.status == job_status::removed) return dag::return_removed;
  const bool by_signal = row.ad.boolean(attr::exit_by_signal).value_or(false);
  return static_cast<int>(by_signal ? -row.ad.integer(attr::exit_signal).value_or(1)
                                    : row.ad.integer(attr::exit_code).value_or(1));
}

std::size_t size_of_graph(const workflow_graph& graph) {
  std::size_t size = graph.nodes.size();
  for (const auto& [parents, children] : graph.dependencies) size += (parents.size() + children.size()) / 16;
  return size;
}

}  // namespace

void workflow_desk::on_delegated(job_id id, const job_ptr& row) {
  if (!row || !row->engaged) close(id.cluster);
  if (!row) return;
  tell(id.cluster, own_row_changed{row});
  if (row->status == job_status::idle || !open_.contains(id.cluster))
    send(world().self(), review_workflow{id.cluster});
}

void workflow_desk::on_review(const review_workflow& due) {
  job_ptr row = queue().jobs().find({due.id, 0});
  if (!row || row->moving || row->cluster->run_by != runner::workflow) return;
  if (row->status == job_status::idle) {
    transition change(row, world().unix_time());
    if (!row->engaged) change.engage();
    change.start_elsewhere(settings().node.contact);
    row = owner().apply_quietly(change);
  }
  if (!row->engaged || open_.contains(due.id)) return;
  const bool has_journal = journals_.contains(due.id);
  open_[due.id].actor = world().spawn(fmt::format("{}{}#{}", workflow_name_prefix, due.id, ++opened_),
                                      std::make_unique<workflow>(services(), row, has_journal));
  if (has_journal) tell_when_stored(due.id);
}

bool workflow_desk::belongs_here(const cluster& jobs) const {
  if (jobs.workflow == 0 || !journals_.contains(jobs.workflow)) return false;
  const job_ptr leader = queue().jobs().find({jobs.workflow, 0});
  return leader && !leader->moving && leader->cluster->owner == jobs.owner;
}

bool workflow_desk::admits(const requester& submitting) {
  if (!submitting.to.name.starts_with(workflow_name_prefix)) return true;
  const auto found = open_.find(static_cast<int>(submitting.ticket));
  if (found == open_.end() || found->second.actor != submitting.to) return false;
  found->second.is_submitting = true;
  return true;
}

void workflow_desk::on_submitted(const cluster& jobs, const job_table& rows) {
  if (!belongs_here(jobs)) return;
  append(jobs.workflow,
         {dag::fact::kind::submitted, jobs.node, jobs.id, static_cast<int>(rows.totals().sum())});
  rows.scan(id_pattern{jobs.id}, {}, [&](const job_ptr& row) {
    if (row->status == job_status::held) tell_status(*row, true);
    return true;
  });
}

void workflow_desk::on_change(const transition& change) {
  const job& before = *change.before();
  const job& after = change.after();
  const cluster& jobs = *after.cluster;
  if (jobs.run_by == runner::workflow && !after.engaged) erase_journal(jobs.id);
  if (!belongs_here(jobs) || node_job_has_ended(before)) return;
  if (node_job_has_ended(after)) {
    append(jobs.workflow,
           {dag::fact::kind::job_ended, jobs.node, jobs.id, after.proc, return_value_of(after)});
  } else if (after.status != before.status || !change.events().empty()) {
    tell_status(after, after.status == job_status::held && before.status != job_status::held &&
                           after.ad.integer(attr::hold_reason_sub_code) != held_with_workflow);
  }
}

void workflow_desk::store(int workflow, std::string record) {
  const std::uint64_t number = journals_[workflow].add(record);
  queue().changes().put(journal_key(workflow, number), std::move(record));
}

void workflow_desk::append(int workflow, const dag::fact& news) {
  store(workflow, encode(news));
  const bool ends_submission =
      news.what == dag::fact::kind::submitted || news.what == dag::fact::kind::not_submitted;
  if (const auto open = open_.find(workflow); ends_submission && open != open_.end())
    open->second.is_submitting = false;
  tell(workflow, news);
}

void workflow_desk::tell(int workflow, message content) const {
  if (const auto found = open_.find(workflow); found != open_.end())
    send(found->second.actor, std::move(content));
}

void workflow_desk::tell_status(const job& row, bool is_newly_held) const {
  tell(row.cluster->workflow, node_job_changed{row.cluster->node, row.id(), row.status, is_newly_held});
}

void workflow_desk::tell_when_stored(int workflow) {
  answer_when_durable({open_.at(workflow).actor}, journal_stored{journals_.at(workflow).records});
}

void workflow_desk::close(int workflow) {
  tell(workflow, close_workflow{});
  open_.erase(workflow);
}

bool workflow_desk::receive(const message& content) {
  return dispatch(content, this, &workflow_desk::on_fact, &workflow_desk::on_await,
                  &workflow_desk::on_counted, &workflow_desk::on_review, &workflow_desk::on_describe,
                  &workflow_desk::on_drawn, &workflow_desk::on_plan, &workflow_desk::on_check,
                  &workflow_desk::on_stuck, &workflow_desk::on_ended, &workflow_desk::on_put_off);
}

job_ptr workflow_desk::row_of(const requester& from) const {
  const auto found = open_.find(static_cast<int>(from.ticket));
  if (found == open_.end() || found->second.actor != from.to) return nullptr;
  return queue().jobs().find({found->first, 0});
}

void workflow_desk::on_plan(plan_made& made) {
  const job_ptr row = sender_row();
  if (!row) return;
  const int id = row->cluster->id;
  store(id, std::move(made.bytes));
  tell_when_stored(id);
}

void workflow_desk::on_fact(const dag::fact& news) {
  if (const job_ptr row = sender_row()) append(row->cluster->id, news);
}

void workflow_desk::on_await(const await_disk& request) {
  answer_when_durable(asker(), request);
}

void workflow_desk::on_check(const check_node_jobs& request) {
  const job_ptr leader = sender_row();
  if (!leader) return;
  for (const auto& [node, id] : request.jobs) {
    if (const job_ptr row = queue().jobs().find(id); row && row->cluster->workflow == leader->cluster->id) {
      tell_status(*row, false);
    } else if (leader->status == job_status::removed) {
      // A removal waits for no job that may never come. If the job has only just ended, the workflow hears of
      // that first, and this changes nothing.
      append(leader->cluster->id,
             {dag::fact::kind::job_ended, node, id.cluster, id.proc, dag::return_removed});
    }
  }
}

void workflow_desk::on_put_off(const submission_put_off&) {
  if (const job_ptr row = sender_row()) open_.at(row->cluster->id).is_submitting = false;
}

void workflow_desk::on_counted(const workflow_counted& counted) {
  const job_ptr row = sender_row();
  if (!row) return;
  transition change(row, world().unix_time());
  change.note(counted.attributes);
  owner().apply_quietly(change);
}

void workflow_desk::on_stuck(const workflow_stuck& stuck) {
  const job_ptr row = sender_row();
  if (!row) return;
  transition change(row, world().unix_time());
  if (change.hold({stuck.reason, hold_code::unable_to_open_output})) owner().apply_quietly(change);
}

void workflow_desk::conclude(const requester& from, const workflow_ended& ended) {
  const job_ptr row = row_of(from);
  if (!row || row->status == job_status::held) return;
  transition change(row, world().unix_time());
  change.start_elsewhere(settings().node.contact);  // It may have been released a moment ago.
  change.note(ended.attributes);
  owner().disengage(std::move(change), {.exit = eventlog::exit_status{.number = ended.exit_code}},
                    [this, from, ended] { conclude(from, ended); });
  if (ended.graph) remember(ended.graph);
}

void workflow_desk::remember(std::shared_ptr<const workflow_graph> graph) {
  constexpr std::size_t most_graphs = 100;
  constexpr std::size_t most_nodes = 200'000;
  ended_size_ += size_of_graph(*ended_.emplace_back(std::move(graph)));
  for (; ended_.size() > most_graphs || ended_size_ > most_nodes; ended_.pop_front())
    ended_size_ -= size_of_graph(*ended_.front());
}

void workflow_desk::on_describe(const describe_workflow& request) {
  if (open_.contains(request.cluster)) return tell(request.cluster, draw_graph{asker()});
  const auto known = std::find_if(ended_.rbegin(), ended_.rend(),
                                  [&](const auto& graph) { return graph->cluster == request.cluster; });
  if (known != ended_.rend()) return on_drawn({asker(), *known});
  const job_ptr row = queue().jobs().find({request.cluster, 0});
  if (row && row->cluster->run_by == runner::workflow) return on_drawn({asker()});
  answer(asker(),
         refusal{refusal::kind::not_found,
                 fmt::format("Cluster {} is no workflow that runs or has just ended", request.cluster)});
}

void workflow_desk::on_drawn(const graph_drawn& drawn) {
  if (drawn.graph) return answer_when_durable(drawn.asker, workflow_described{drawn.graph});
  answer(drawn.asker, refusal{refusal::kind::conflict, "The workflow's files have not been read yet"});
}

std::vector<job_ptr> workflow_desk::party_of(const job_ptr& row) const {
  std::vector<job_ptr> party;
  const bool is_node = row->cluster->workflow != 0 && queue().jobs().has_cluster(row->cluster->workflow);
  if (is_node || !gather_party(row, party)) return {};
  return party;
}

bool workflow_desk::gather_party(const job_ptr& row, std::vector<job_ptr>& party) const {
  // A parcel is one frame of a link.
  constexpr std::uint64_t most_journal_bytes = std::uint64_t{48} << 20;
  party.push_back(row);
  const int id = row->cluster->id;
  const auto open = open_.find(id);
  if (open == open_.end()) return row->at_rest() && !row->moving;
  const auto journal = journals_.find(id);
  if (row->status == job_status::removed || open->second.is_submitting ||
      (journal != journals_.end() && journal->second.bytes > most_journal_bytes)) {
    return false;
  }
  bool is_still = true;
  std::int64_t jobs_here = 0;
  queue().jobs().scan(
      {}, [&](const cluster& jobs) { return jobs.workflow == id && belongs_here(jobs); },
      [&](const job_ptr& member) {
        if (node_job_has_ended(*member)) return true;
        ++jobs_here;
        return is_still = gather_party(member, party);
      });
  // Jobs that are still on their way here would find it gone.
  return is_still && (journal == journals_.end() || jobs_here >= journal->second.open_jobs);
}

void workflow_desk::on_arrived(const std::vector<job_ptr>& rows, std::vector<std::string> journal) {
  const cluster& jobs = *rows.front()->cluster;
  if (jobs.run_by == runner::workflow) {
    for (std::string& record : journal) store(jobs.id, std::move(record));
  }
  if (!belongs_here(jobs)) return;
  for (const job_ptr& row : rows) tell_status(*row, false);
  tell(jobs.workflow, node_jobs_arrived{jobs.node});
}

void workflow_desk::erase_journal(int workflow) {
  const auto erased = journals_.extract(workflow);
  for (std::uint64_t record = 0; erased && record < erased.mapped().records; ++record)
    queue().changes().erase(journal_key(workflow, record));
}

}  // namespace troupe::actors::queue
