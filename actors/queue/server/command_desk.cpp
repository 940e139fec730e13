#include "actors/queue/server/command_desk.hpp"

#include "actors/queue/policy/examiner.hpp"
#include "actors/queue/policy/site_policy.hpp"
#include "actors/queue/server/admission.hpp"
#include "actors/queue/state/keys.hpp"
#include "runtime/system/error.hpp"

namespace troupe::actors::queue {

namespace {

/// Several times what a row takes. It ends a batch early when rows are large.
constexpr std::chrono::microseconds time_for_a_row{40};

}  // namespace

command_desk::command_desk(setting where, std::map<std::uint64_t, job_command> unfinished)
    : desk(std::move(where)) {
  while (!unfinished.empty()) {
    auto next = unfinished.extract(unfinished.begin());
    running_[last_number_ = next.key()] = {.command = std::move(next.mapped()), .stored = true};
    send(world().self(), continue_command{last_number_});
  }
}

bool command_desk::receive(const message& content) {
  return dispatch(content, this, &command_desk::on_change, &command_desk::on_continue);
}

void command_desk::on_change(change_jobs& request) {
  if (auto refused = settings().site->objection_to(request)) return answer(asker(), std::move(*refused));
  try {
    admit_group_change(request, settings());
    if (request.action == job_action::edit) admit_edit(request.attributes);
  } catch (const input_error& fault) {
    return answer(asker(), refusal{refusal::kind::invalid, fault.what()});
  }
  running_[++last_number_] = {job_command(std::move(request), queue().numbers().next_serial), asker()};
  on_continue({last_number_});
}

void command_desk::on_continue(const continue_command& next) {
  running_command& running = running_.at(next.number);
  selection_walk& walk = running.command.walk;
  if (next.finding) walk.take(*next.finding);
  run_batch(running);
  if (walk.done()) return finish(next.number, std::move(running_.extract(next.number).mapped()));

  // A walk that changes nothing, as most constraints' do, needs no commit.
  if (queue().has_changes()) {
    if (!std::exchange(running.stored, true))
      queue().changes().put(keys::numbered(keys::kind::command, next.number), running.command.order_record());
    queue().changes().put(keys::numbered(keys::kind::command_place, next.number),
                          running.command.place_record());
  }
  if (!walk.costly_row)
    return owner().when_durable(
        [this, number = next.number] { send(world().self(), continue_command{number}); });
  running.is_costly = true;
  let_jobs_start(running);
  const auto task = [number = next.number, find = walk.examination(world().unix_time())] {
    return continue_command{number, find()};
  };
  send({world().self().node, examiner_name}, examine_task{walk.by.user, task});
}

void command_desk::run_batch(running_command& running) {
  const std::size_t most = running.batches.next(owner().client_requests(), world().now());
  const time_point until = world().now() + static_cast<int>(most) * time_for_a_row;
  const std::int64_t time = world().unix_time();
  std::size_t rows = 0;
  running.command.walk.advance(
      queue().jobs(), time, [&] { return ++rows == 1 || (rows <= most && world().now() < until); },
      [&](const job_ptr& row, change_count& count) {
        transition change(row, time);
        if (!running.command.perform(change)) return;
        ++count.changed;
        if (job_ptr after = owner().apply_quietly(change); after && after->runnable())
          running.runnable.push_back(std::move(after));
      });
}

void command_desk::let_jobs_start(running_command& running) {
  for (const job_ptr& row : std::exchange(running.runnable, {})) {
    if (queue().jobs().find(row->id()) == row) owner().offer(row);
  }
  for (const auto& retry : std::exchange(running.delayed, {})) retry();
}

void command_desk::finish(std::uint64_t number, running_command ended) {
  if (ended.stored) {
    queue().changes().erase(keys::numbered(keys::kind::command, number));
    queue().changes().erase(keys::numbered(keys::kind::command_place, number));
  }
  let_jobs_start(ended);
  if (!ended.asker) return;
  selection_walk& walk = ended.command.walk;
  answer_when_durable(*ended.asker,
                      jobs_changed{std::move(walk.counts), queue().moves().shared_among(walk.named_ids())});
}

bool command_desk::delays(const job& row, const std::function<void()>& retry) {
  for (auto& [number, running] : running_) {
    const selection_walk& walk = running.command.walk;
    if (running.is_costly || row.cluster->serial >= walk.later_serial ||
        !(walk.by.admin || walk.by.user == row.cluster->owner))
      continue;
    running.delayed.push_back(retry);
    return true;
  }
  return false;
}

}  // namespace troupe::actors::queue
