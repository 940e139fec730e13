#include "tests/simulator/users.hpp"

#include <cerrno>
#include <cstring>

#include "runtime/submit/submission.hpp"
#include "runtime/system/text.hpp"
#include "tests/simulator/workflows.hpp"

namespace troupe::testing::simulator {

using actors::job_action;
using actors::job_selector;

namespace {

const actors::caller admin{"root", true};

std::string describe_selector(const job_selector& which) {
  if (!which.id) return "all";
  return which.id->proc ? to_string(job_id{which.id->cluster, *which.id->proc})
                        : std::to_string(which.id->cluster);
}

}  // namespace

void users::plan(duration span) {
  dice& chance = scene_.chance;
  for (int left = chance.between(3, 7); left > 0; --left) {
    const duration when = chance.up_to(span * 2 / 3);
    scene_.after(when, [this] { submit(); });
    // Soon after a submission there are idle jobs to move, and starts to race with.
    for (int commands = chance.between(0, 2); commands > 0; --commands)
      scene_.after(when + chance.up_to(chance.one_of<duration>({50ms, 1s, 10s})), [this] { command(); });
  }
  for (int left = chance.between(0, 10); left > 0; --left)
    scene_.after(chance.up_to(span), [this] { command(); });
}

script users::script_for(job_id job) {
  dice& chance = scene_.chance;
  const auto known = ledger_.jobs.find(job);
  if (known == ledger_.jobs.end()) return {.runs_for = chance.up_to(2s)};
  const bool saves = known->second.row.ad.contains("SuccessCheckpointExitCode") && chance.one_in(2);
  return {.runs_for = chance.up_to(chance.one_of<duration>({20ms, 5s, 20s, 60s})),
          .exit_code = saves              ? checkpoint_code
                       : chance.one_in(8) ? chance.between(1, 9)
                                          : 0,
          .ignores_soft_kill = chance.one_in(3),
          .output_chunks = chance.one_of({1, 1, 2, 7}),
          .prints = printed_by(job)};
}

std::string users::describe_some_jobs(const std::string& user, int number) {
  dice& chance = scene_.chance;
  std::string text = fmt::format("+Submission = {}\n", number);
  if (user == user_names.back() && chance.one_in(2)) return text + describe_some_workflow(chance);
  // More than a command changes in one commit.
  if (chance.one_in(60)) return text + "+Forgotten = true\nrequirements = false\nqueue 140";

  text += fmt::format("request_cpus = {}\n", chance.one_of({1, 1, 2}));
  text += fmt::format("request_memory = {}\n", chance.one_of({128, 128, 1024}));
  text += fmt::format("job_lease_duration = {}\n", scene_.is_gentle ? 90 : chance.one_of({20, 20, 45, 90}));
  if (!chance.one_in(4)) text += fmt::format("log = {}\n", log_of(user));
  if (chance.one_in(5)) text += "max_retries = 2\n";
  if (chance.one_in(8)) text += "hold = true\n";
  if (!scene_.is_gentle && chance.one_in(12)) return text + "universe = local\nqueue 2";
  if (chance.one_in(4)) text += "request_ports = 1\n";
  if (chance.one_in(6)) text += "max_materialize = 2\n";
  if (chance.one_in(8))
    text += "periodic_hold = JobStatus == 2 && NumHolds =?= undefined\nperiodic_release = true\n";
  if (user == user_names.front() && chance.one_in(2)) {
    text += fmt::format("should_transfer_files = YES\ncheckpoint_exit_code = {}\n", checkpoint_code);
    if (chance.one_in(2)) text += "when_to_transfer_output = ON_EXIT_OR_EVICT\n";
  } else if (!chance.one_in(4)) {
    text += fmt::format("should_transfer_files = YES\noutput = /out.{}.$(Process)\n", number);
    if (chance.one_in(4)) text += "stream_output = true\n";
  }
  if (chance.one_in(2))
    text += fmt::format("accounting_group = {}\n", chance.one_of({capped_group, capped_group, "ops"}));
  if (chance.one_in(3)) text += fmt::format("concurrency_limits = {}\n", licence);
  return text + fmt::format("queue {}", chance.between(1, 5));
}

void users::submit() {
  const int number = ++last_number_;
  member& server = *scene_.chance.among(scene_.servers);
  const std::string user = scene_.chance.among(user_names);
  const submission& made = unanswered_[number] = {&server, user, describe_some_jobs(user, number)};
  scene_.tell(server.name(), "user: {} writes {}", user, fmt::join(split_list(made.text, "\n"), "; "));
  keep_offering(number);
}

void users::keep_offering(int number) {
  if (!unanswered_.contains(number)) return;
  offer(number);
  scene_.after(5s, [this, number] { keep_offering(number); });
}

void users::offer(int number) {
  const auto found = unanswered_.find(number);
  if (found == unanswered_.end() || !found->second.server->node.is_up()) return;
  const submission& made = found->second;
  pool& node = made.server->node;
  scene_.tell(node.id(), "user: sends submission {}", number);
  bool needs_cluster = false;
  const auto cluster = [&] {
    needs_cluster = !made.reserved;
    return made.reserved.value_or(1);
  };
  submit::submission ads =
      submit::expand({.bytes = made.text, .name = "job.sub", .preset = {{"executable", "/bin/true"}}},
                     {made.user, "/", node.unix_time(), cluster}, node.settings);
  actors::message request = actors::submit_jobs{
      {made.user}, std::to_string(number), made.reserved, std::move(ads.cluster_ad), std::move(ads.jobs)};
  if (needs_cluster) request = actors::reserve_cluster{{made.user}};
  offers_[{node.id(), node.ask(actors::names::server, std::move(request))}] = number;
}

void users::command() {
  dice& chance = scene_.chance;
  std::vector<known_job*> open;
  for (auto& [id, job] : ledger_.jobs) {
    if (!job.has_ended && job.server->node.is_up()) open.push_back(&job);
  }
  if (open.empty()) return;
  const known_job& job = *chance.among(open);
  member& server = *job.server;
  const actors::caller by{job.row.cluster->owner};
  job_selector which{.id = actors::id_pattern{job.row.cluster->id}};
  if (chance.one_in(2)) which.id->proc = job.row.proc;
  if (chance.one_in(8)) which.id.reset();

  if (scene_.servers.size() > 1 && chance.one_in(3)) return move(server, by, which);
  using enum job_action;
  const job_action action =
      chance.one_of({hold, hold, hold, release, remove, remove, edit, adjust_priority, vacate, vacate_fast});
  change(server, action, by, which);

  const duration pause = chance.up_to(chance.one_of<duration>({10ms, 1s, 20s}));
  if (action == hold) {
    scene_.after(pause, [=, this, &server] {
      scene_.chance.one_in(2) ? move(server, by, which) : change(server, release, by, which);
    });
  } else if (action == remove && chance.one_in(3)) {
    scene_.after(pause, [=, this, &server] { change(server, force_remove, by, which); });
  }
}

void users::change(member& server, job_action action, const actors::caller& by, job_selector which) {
  if (!server.node.is_up()) return;
  constexpr std::array<const char*, 8> verbs{"holds", "releases", "removes", "forces out",
                                             "edits", "promotes", "vacates", "kills"};
  const std::string reason = fmt::format("command {}", ++scene_.result.counts.commands);
  scene_.tell(server.name(), "user: {} {} {} ({})", by.user, verbs.at(static_cast<std::size_t>(action)),
              describe_selector(which), reason);
  for (auto& [id, job] : ledger_.jobs) {
    if (action == job_action::force_remove && (!which.id || which.id->cluster == id.cluster))
      job.may_be_abandoned = true;
  }
  actors::change_jobs request{
      .by = by, .action = action, .select = {std::move(which)}, .reason = reason, .amount = 1};
  if (action == job_action::edit) request.attributes.set("JobLeaseDuration", scene_.is_gentle ? 120 : 20);
  const std::uint64_t ticket = server.node.ask(actors::names::server, std::move(request));
  if (action <= job_action::remove)
    reasons_[{server.name(), ticket}] = fmt::format("{} (by user {})", reason, by.user);
}

void users::move(member& from, const actors::caller& by, const job_selector& which) {
  member& to = *scene_.chance.among(scene_.servers);
  if (&to == &from || !from.node.is_up()) return;
  ++scene_.result.counts.commands;
  scene_.tell(from.name(), "user: {} moves {} to {}", by.user, describe_selector(which), to.name());
  from.node.ask(actors::names::server, actors::move_jobs{by, {which}, to.name(), to.name()});
  if (scene_.chance.one_in(2)) scene_.after(scene_.chance.up_to(2s), [=, this, &to] { move(to, by, which); });
}

void users::on_submitted(const member& server, int number, const actors::message& answer) {
  if (const auto* given = answer.get<actors::cluster_reserved>()) {
    const auto waiting = unanswered_.find(number);
    if (waiting == unanswered_.end() || waiting->second.reserved) return;
    waiting->second.reserved = given->cluster;
    return scene_.after({}, [this, number] { offer(number); });
  }
  const auto* refused = answer.get<actors::refusal>();
  if (refused && refused->why == actors::refusal::kind::unavailable) return;
  unanswered_.erase(number);
  if (refused) {
    if (refused->cause.find(std::strerror(ENOSPC)) == std::string::npos)
      scene_.violate("no failure", "submission {} is refused: {}", number, refused->cause);
    return;
  }
  const int cluster = answer.get<actors::jobs_submitted>()->cluster;
  const int count = answer.get<actors::jobs_submitted>()->count;
  scene_.tell(server.name(), "answer: submission {} is cluster {}", number, cluster);
  if (!ledger_.jobs.contains({cluster, count - 1}) || clusters_[number] != cluster)
    scene_.violate("nothing lost", "submission {} is acknowledged as cluster {}, and is on no disk", number,
                   cluster);
}

void users::on_answer(const member& server, const actors::envelope& mail) {
  const std::pair asked{server.name(), mail.ticket};
  const auto* refused = mail.content.get<actors::refusal>();
  if (refused) scene_.tell(server.name(), "answer: {}", refused->cause);

  if (const auto offer = offers_.extract(asked)) {
    on_submitted(server, offer.mapped(), mail.content);
  } else if (const auto reason = reasons_.extract(asked); reason && !refused) {
    const auto changed =
        static_cast<std::size_t>(mail.content.get<actors::jobs_changed>()->results.at(0).changed);
    if (const std::size_t written = ledger_.changed_for(reason.mapped()); written < changed)
      scene_.violate("nothing lost", "{} is acknowledged for {} jobs, and on disk for {}", reason.mapped(),
                     changed, written);
  }
}

void users::on_new(const known_job& job) {
  const actors::queue::cluster& jobs = *job.row.cluster;
  ++(jobs.run_by == actors::queue::runner::workflow ? scene_.result.counts.workflows
                                                    : scene_.result.counts.jobs);
  const auto number = jobs.ad->integer("Submission");
  if (!number || jobs.workflow != 0) return;
  if (const int first = clusters_.emplace(*number, jobs.id).first->second; first != jobs.id)
    scene_.violate("one place", "submission {} has made the clusters {} and {}", *number, first, jobs.id);
}

void users::clear_the_way() {
  std::set<int> seen;
  for (const auto& [id, job] : ledger_.jobs) {
    if (job.has_ended) continue;
    const job_selector cluster{.id = actors::id_pattern{id.cluster}};
    if (job.row.ad.contains("Forgotten") || ledger_.torn_workflows.contains(id.cluster)) {
      if (seen.insert(id.cluster).second) change(*job.server, job_action::remove, admin, cluster);
    } else if (job.row.status == actors::queue::job_status::held) {
      if (seen.insert(id.cluster).second) change(*job.server, job_action::release, admin, cluster);
    }
  }
}

}  // namespace troupe::testing::simulator
