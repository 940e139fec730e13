#include "actors/queue/checkpoint/checkpoint_desk.hpp"

#include <filesystem>

#include "actors/queue/job/accounting.hpp"
#include "runtime/process/files/spool_messages.hpp"
#include "runtime/system/text.hpp"
#include "store/job_spool.hpp"
#include "store/store.hpp"

namespace troupe::actors::queue {

namespace {

std::vector<std::string> entries_of(const std::filesystem::path& folder) {
  std::vector<std::string> names;
  std::error_code none;
  for (std::filesystem::directory_iterator next(folder, none), end; !none && next != end;
       next.increment(none))
    names.push_back(next->path().filename());
  return names;
}

}  // namespace

checkpoint_desk::checkpoint_desk(setting where) : desk(std::move(where)) {
  // The store's tasks keep their order, so this sees no folder that a later task prepares for.
  services()->store.read([post = world().own_mailbox(), spool = settings().spool](const store::snapshot&) {
    for (const std::string& user : entries_of(store::job_spools(spool))) {
      if (auto names = entries_of(checkpoint_folder(spool, user)); !names.empty())
        post(review_checkpoints{user, std::move(names)});
    }
  });
}

bool checkpoint_desk::receive(const message& content) {
  return dispatch(content, this, &checkpoint_desk::on_begin, &checkpoint_desk::on_commit,
                  &checkpoint_desk::on_review, &checkpoint_desk::on_lane);
}

job_ptr checkpoint_desk::row_of(const checkpoint_ticket& ticket) const {
  job_ptr row = queue().jobs().find(ticket.job);
  return row && row->attempt && row->attempt->epoch == ticket.epoch ? row : nullptr;
}

void checkpoint_desk::on_begin(const begin_checkpoint& request) {
  const checkpoint_ticket& ticket = request.ticket;
  const job_ptr row = row_of(ticket);
  if (!row) return answer(asker(), checkpoint_answer{ticket.number, {}, "its attempt is over"});
  drop_unfinished(*row);
  const unfinished& begun =
      unfinished_[ticket.job] = {ticket.number, new_checkpoint_name(ticket.job, world().random())};
  const std::string& user = row->cluster->owner;
  // Making the folder blocks, as the store's tasks may.
  services()->store.read(
      [post = request.reply_to, spool = settings().spool, user, begun](const store::snapshot&) {
        try {
          make_checkpoint_folder(spool, user);
          post(checkpoint_answer{begun.number, checkpoint_folder(spool, user) + '/' + begun.name});
        } catch (const std::exception& fault) {
          post(checkpoint_answer{begun.number, {}, fault.what()});
        }
      });
}

void checkpoint_desk::on_commit(const commit_checkpoint& request) {
  const checkpoint_ticket& ticket = request.ticket;
  const job_ptr row = row_of(ticket);
  const auto begun = unfinished_.find(ticket.job);
  if (!row || (request.has_files && (begun == unfinished_.end() || begun->second.number != ticket.number)))
    return answer(asker(), checkpoint_answer{ticket.number, {}, "its attempt is over"});

  classad::ad facts{{checkpoints_taken, row->ad.evaluate(checkpoints_taken)},
                    {last_checkpoint_time, world().unix_time()}};
  increment(facts, checkpoints_taken);
  if (request.has_files) facts.set(checkpoint_name_attribute, unfinished_.extract(begun).mapped().name);
  transition change(row, world().unix_time());
  change.note(facts);
  owner().apply_quietly(change);
  if (std::string older = checkpoint_of(row->ad); request.has_files && !older.empty())
    remove(row->cluster->owner, {std::move(older)});
  answer_when_durable(asker(), checkpoint_answer{ticket.number});
}

void checkpoint_desk::on_change(const job& before, const job_ptr& after) {
  if (!unfinished_.empty() && (!after || !after->attempt)) drop_unfinished(before);
  if (after) return;
  if (std::string name = checkpoint_of(before.ad); !name.empty())
    remove(before.cluster->owner, {std::move(name)});
}

void checkpoint_desk::drop_unfinished(const job& row) {
  if (auto dropped = unfinished_.extract(row.id()))
    remove(row.cluster->owner, {std::move(dropped.mapped().name)});
}

bool checkpoint_desk::is_needed(const std::string& user, const std::string& name) const {
  const std::vector<std::string> parts = split_list(name, ".-");
  if (parts.size() != 3) return false;
  const job_id id{static_cast<int>(to_integer(parts[0]).value_or(0)),
                  static_cast<int>(to_integer(parts[1]).value_or(0))};
  const job_ptr row = queue().jobs().find(id);
  if (!row || row->cluster->owner != user) return false;
  const auto begun = unfinished_.find(id);
  return checkpoint_of(row->ad) == name || (begun != unfinished_.end() && begun->second.name == name);
}

void checkpoint_desk::on_review(const review_checkpoints& request) {
  std::vector<std::string> names = request.names;
  std::erase_if(names, [&](const std::string& name) { return is_needed(request.owner, name); });
  if (!names.empty()) remove(request.owner, std::move(names));
}

/// Until the commit, a crash could bring back a row that names them.
void checkpoint_desk::remove(const std::string& user, std::vector<std::string> names) {
  owner().when_durable([this, user, names = std::move(names)] {
    file_lane& lane = lanes_[user];
    if (!lane) lane = file_lane(services()->host, user, world());
    lane.send(
        process::to_errand(process::remove_from_spool{checkpoint_folder(settings().spool, user), names}));
  });
}

void checkpoint_desk::on_lane(const lane_reply& mail) {
  for (auto next = lanes_.begin(); next != lanes_.end(); ++next) {
    if (!next->second.take(mail)) continue;
    if (mail.reply.failed)
      world().log("An old checkpoint stays until the next start: " + mail.reply.failed.text);
    if (next->second.unanswered() == 0) lanes_.erase(next);
    return;
  }
}

}  // namespace troupe::actors::queue
