#include "actors/manager/accountant.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "actors/protocol/gateway_messages.hpp"
#include "runtime/system/codec.hpp"
#include "runtime/system/error.hpp"

namespace troupe::actors::manager {

namespace {

constexpr std::string_view account_prefix = "Aa";
constexpr std::string_view roll_prefix = "Ar";

std::string roll_key(const address& submitter) {
  return fmt::format("{}{} {}", roll_prefix, submitter.node, submitter.name);
}

/// `visit` gets each key without the prefix.
void scan_prefix(const store::snapshot& view, std::string_view prefix,
                 const std::function<void(std::string_view, std::string_view)>& visit) {
  std::string end(prefix);
  ++end.back();
  view.scan(prefix, end, [&](std::string_view key, std::string_view value) {
    visit(key.substr(prefix.size()), value);
    return true;
  });
}

}  // namespace

void accountant::start() {
  // If only the role has restarted, commits of the accountant before may still be on their way to the disk.
  commit({});
}

void accountant::commit(store::batch changes, std::optional<std::pair<requester, message>> reply) {
  store_.commit(std::move(changes),
                [post = world().own_mailbox(), reply = std::move(reply)](std::string error) {
                  post(saved{std::move(error), reply});
                });
}

accountant::loaded accountant::load(const store::snapshot& view) {
  loaded found;
  try {
    scan_prefix(view, account_prefix, [&](std::string_view name, std::string_view record) {
      found.accounts.emplace(name, decode<account>(record));
    });
    scan_prefix(view, roll_prefix, [&](std::string_view key, std::string_view) {
      const std::size_t blank = key.find(' ');
      found.roll.push_back({std::string(key.substr(0, blank)), std::string(key.substr(blank + 1))});
    });
  } catch (const std::exception& fault) {
    found.error = fmt::format("The accountant cannot read its records: {}", fault.what());
  }
  return found;
}

bool accountant::receive(const message& content) {
  if (!loaded_ && !content.get<loaded>() && !content.get<saved>()) {
    early_mail_.push_back(mail());
    return true;
  }
  return dispatch(content, this, &accountant::on_standings, &accountant::on_usage, &accountant::on_roll,
                  &accountant::on_saved, &accountant::on_find, &accountant::on_change, &accountant::on_loaded,
                  &accountant::on_stop);
}

void accountant::on_loaded(const loaded& stored) {
  if (!stored.error.empty()) return send(local(names::node), fail_node{stored.error});
  loaded_ = true;
  for (auto [name, record] : stored.accounts) {
    const std::chrono::seconds away(std::max<std::int64_t>(unix_time() - record.updated, 0));
    record.advance(*rules_, 0, away, unix_time());
    accounts_[name] = {.record = record, .since = now()};
  }
  roll_ = left_ = {stored.roll.begin(), stored.roll.end()};  // Each is taken to have left until it reports.
  if (!left_.empty()) save_soon();
  send(local(names::negotiator), roll_loaded{stored.roll});
  for (const envelope& early : std::exchange(early_mail_, {})) deliver(early);
}

accountant::open_account& accountant::open(const std::string& name) {
  open_account& entry = accounts_.try_emplace(name, open_account{.since = now()}).first->second;
  const time_point until = now();
  entry.record.advance(*rules_, entry.held.weight, until - std::exchange(entry.since, until), unix_time());
  return entry;
}

void accountant::on_usage(const usage_changed& change) {
  open(change.name).held = change;
  unsaved_.insert(change.name);
  save_soon();
}

void accountant::on_roll(const roll_changed& change) {
  if (!change.present) {
    left_.insert(change.submitter);
    return save_soon();
  }
  left_.erase(change.submitter);
  if (!roll_.insert(change.submitter).second) return;
  store::batch joined;
  joined.put(roll_key(change.submitter), "");
  commit(std::move(joined));
}

void accountant::on_standings(const find_standings& question) {
  standings_found found;
  for (const std::string& name : question.names) {
    found.standings.push_back(open(name).record.standing_of(*rules_, name, unix_time()));
  }
  answer(asker(), std::move(found));
}

void accountant::on_find(const find_accounts&) {
  accounts_found found;
  for (const auto& [name, entry] : accounts_) {
    classad::ad shown = open(name).record.describe(*rules_, name, unix_time());
    shown.update({{"ResourcesUsed", entry.held.claims}, {"WeightedResourcesUsed", entry.held.weight}});
    found.accounts.push_back(share(std::move(shown)));
  }
  answer(asker(), std::move(found));
}

void accountant::on_change(const change_account& command) {
  std::vector<std::string> changed{command.submitter};
  if (command.action == account_action::reset_all_usage) {
    changed.clear();
    for (const auto& [name, entry] : accounts_) changed.push_back(name);
  }
  const bool is_new = !accounts_.contains(command.submitter);
  if (is_new && (command.action == account_action::erase || command.action == account_action::reset_usage)) {
    return answer(asker(), refusal{refusal::kind::not_found, "There is no account for " + command.submitter});
  }
  try {
    for (const std::string& name : changed) open(name).record.obey(command, unix_time());
  } catch (const input_error& fault) {
    if (is_new) accounts_.erase(command.submitter);
    return answer(asker(), refusal{refusal::kind::conflict, fault.what()});
  }
  // One whose jobs still run starts afresh instead.
  if (command.action == account_action::erase && open(command.submitter).held.claims == 0) {
    accounts_.erase(command.submitter);
  }
  unsaved_.insert(changed.begin(), changed.end());
  world().log(fmt::format("{} changed the account of {}", command.user,
                          command.submitter.empty() ? "every submitter" : command.submitter));
  send(local(names::negotiator), standings_changed{});
  save({{asker(), account_changed{}}});
}

void accountant::on_stop(const stop_role&) {
  save({{asker(), role_stopped{}}});
}

void accountant::save_soon() {
  if (!next_save_) world().wake_at(next_save_.emplace(now() + saving_interval));
}

void accountant::wake() {
  if (!next_save_) return;
  if (now() < *next_save_) return world().wake_at(*next_save_);
  next_save_.reset();
  save();
}

void accountant::save(std::optional<std::pair<requester, message>> reply) {
  store::batch changes;
  std::erase_if(unsaved_, [&](const std::string& name) {
    const std::string key = std::string(account_prefix) + name;
    if (!accounts_.contains(name)) {
      changes.erase(key);
      return true;
    }
    const open_account& entry = open(name);
    changes.put(key, encode(entry.record));
    return entry.held.claims == 0;
  });
  if (!unsaved_.empty()) save_soon();
  // An early save leaves the roll alone: those who have not answered the roll call yet may still do so.
  if (!reply) {
    for (const address& submitter : std::exchange(left_, {})) {
      roll_.erase(submitter);
      changes.erase(roll_key(submitter));
    }
  }
  commit(std::move(changes), std::move(reply));
}

void accountant::on_saved(const saved& result) {
  if (result.error.empty()) {
    if (!loaded_)
      store_.read([post = world().own_mailbox()](const store::snapshot& view) { post(load(view)); });
    if (result.reply) answer(result.reply->first, result.reply->second);
    return;
  }
  if (result.reply && result.reply->second.get<account_changed>()) {
    answer(result.reply->first, refusal{refusal::kind::unavailable, result.error});
  }
  send(local(names::node), fail_node{result.error});
}

}  // namespace troupe::actors::manager
