#include "actors/upkeep/record_audit.hpp"

#include <fmt/format.h>

#include <map>

#include "actors/manager/account.hpp"
#include "actors/manager/ids/id_ledger.hpp"
#include "actors/membership/roster.hpp"
#include "actors/queue/state/lineage.hpp"
#include "actors/queue/state/recovery.hpp"
#include "actors/upkeep/job_audit.hpp"
#include "runtime/system/codec.hpp"

namespace troupe::actors::upkeep {
namespace {

/// A store of one record, for the readers that take a whole store.
class lone_record : public store::snapshot {
public:
  lone_record(std::string_view key, std::string_view value) : key_(key), value_(value) {}

  std::optional<std::string> get(std::string_view key) const override {
    return key == key_ ? std::optional<std::string>(value_) : std::nullopt;
  }
  void scan(std::string_view from, std::string_view to, const visitor& visit) const override {
    if (from <= key_ && key_ < to) visit(key_, value_);
  }
  void scan_back(std::string_view from, std::string_view to, const visitor& visit) const override {
    scan(from, to, visit);
  }

private:
  std::string_view key_;
  std::string_view value_;
};

/// Throws for a record that its owner could not read. The audit of jobs has the kinds that are not here.
void read_as_its_owner(const store::snapshot& stored, std::string_view key, std::string_view record) {
  using queue::keys::kind;
  const lone_record alone(key, record);
  if (key.starts_with("Aa")) decode<manager::account>(record);
  if (key == manager::id_ledger::key) manager::id_ledger::read(record);
  if (key.starts_with('M')) queue::lineage::read(alone);
  if (key.starts_with('N')) membership::roster::read(alone);
  const auto partner = [&](kind of) {
    return stored.get(queue::keys::numbered(of, queue::keys::leading_number(key))).value();
  };
  switch (static_cast<kind>(key.front())) {
    case kind::verdicts:
    case kind::notice:
    case kind::lent_job:
      queue::move_book::recover(alone);
      break;
    case kind::receipt:
      decode<queue::receipt>(record);
      break;
    case kind::reservation:
      decode<queue::reservation>(record);
      break;
    case kind::owed_events:
      decode<queue::owed_events>(record);
      break;
    case kind::log_offset:
      decode<queue::log_offset>(record);
      break;
    case kind::command:
      queue::job_command::read(record, partner(kind::command_place));
      break;
    case kind::command_place:
      queue::job_command::read(partner(kind::command), record);
      break;
    default:
      break;
  }
}

std::string_view subject_of(char letter) {
  static const std::map<char, std::string_view> subjects{
      {'A', "users' priorities"},          {'I', "the servers' ids"},      {'M', "the mirror's place"},
      {'N', "nodes or invitations"},       {'k', "idempotency keys"},      {'r', "reserved ids"},
      {'o', "events owed to users' logs"}, {'l', "places in users' logs"}, {'p', "unfinished commands"},
      {'q', "unfinished commands"}};
  const auto found = subjects.find(letter);
  return found == subjects.end() ? "moves between servers" : found->second;
}

}  // namespace

findings audit_records(const store::snapshot& stored, bool has_holes) {
  findings found;
  std::map<std::string_view, int> unreadable;
  stored.scan("", "\xff", [&](std::string_view key, std::string_view record) {
    ++found.contents.records;
    try {
      if (!key.empty()) read_as_its_owner(stored, key, record);
    } catch (const std::exception&) {
      ++unreadable[subject_of(key.front())];
      found.repairs.erase(std::string(key));
    }
    return true;
  });
  for (const auto& [subject, count] : unreadable)
    found.faults.push_back(fmt::format("{} record(s) of {} cannot be read", count, subject));
  audit_jobs(stored, has_holes, found);
  if (!found.faults.empty()) return found;
  try {
    queue::recover(stored);
  } catch (const std::exception& fault) {
    found.faults.emplace_back(fault.what());
  }
  return found;
}

}  // namespace troupe::actors::upkeep
