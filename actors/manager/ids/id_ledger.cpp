#include "actors/manager/ids/id_ledger.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "runtime/system/codec.hpp"

namespace troupe::actors::manager {

std::variant<ids_granted, ids_refused> id_ledger::apply(const std::string& node,
                                                        const apply_for_ids& wanted) {
  const auto [entry, is_new] = book_.servers.try_emplace(node);
  holder& own = entry->second;
  own.name = wanted.name;
  // What a server gave out before the ledger knew it may end in any digits.
  if (is_new) note_highest(numbering::plain, wanted.highest);
  if (own.numbering != numbering::none) note_highest(own.numbering, wanted.highest);

  if (own.numbering != wanted.numbering) {
    own.numbering = numbering::none;
    if (auto cause = conflict(node, wanted)) return ids_refused{wanted.numbering, std::move(*cause)};
    own.numbering = wanted.numbering;
    const auto could_collide = [&](int other) {
      return other < 0 || own.numbering < 0 || other == own.numbering;
    };
    own.floor = highest_of([](int) { return true; }) + 1;
    own.wrap_floor = book_.servers.size() == 1 && book_.revoked.empty() && own.numbering == numbering::plain
                         ? 1
                         : highest_of(could_collide) + 1;
  }
  // A server that was restored from a backup has forgotten its latest ids.
  const std::int64_t unused = highest_of([&](int other) { return other == own.numbering; }) + 1;
  return ids_granted{own.numbering, std::max(own.floor, unused), own.wrap_floor, book_.revoked};
}

std::optional<std::string> id_ledger::conflict(const std::string& node, const apply_for_ids& wanted) const {
  const int own = wanted.numbering;
  for (const auto& [other_node, other] : book_.servers) {
    if (other_node == node || other.numbering == numbering::none) continue;
    std::string fix;
    if ((own == numbering::sequential) != (other.numbering == numbering::sequential)) {
      fix =
          "only one of them has SEQUENTIAL_JOB_IDS. Give it the same value on every server, and restart "
          "those that you change.";
    } else if (other.numbering == numbering::plain) {
      fix = fmt::format(
          "{0} has no SCHEDD_INDEX. Give each server a different SCHEDD_INDEX from 0 to 99, and "
          "restart {0} first.",
          other.name);
    } else if (own == numbering::plain) {
      fix = fmt::format("{} has no SCHEDD_INDEX. Give it one from 0 to 99 that no other server has.",
                        wanted.name);
    } else if (own == other.numbering && own != numbering::sequential) {
      fix = fmt::format("both have SCHEDD_INDEX = {}. Give {} one from 0 to 99 that no other server has.",
                        own, wanted.name);
    } else {
      continue;
    }
    return fmt::format(
        "The job ids of {} could collide with those of {}, since {} If that server is gone for "
        "good, run 'troupe nodes --revoke {}' on the manager.",
        wanted.name, other.name, fix, other_node);
  }
  return std::nullopt;
}

void id_ledger::keep_at(const std::string& manager) {
  if (std::exchange(book_.manager, manager) != manager) book_.servers.clear();
}

void id_ledger::retire(const std::function<bool(const std::string&)>& is_revoked) {
  std::erase_if(book_.servers, [&](const auto& entry) {
    if (!is_revoked(entry.first)) return false;
    book_.revoked.push_back(entry.first);
    return true;
  });
}

std::optional<std::int64_t> id_ledger::take(const std::string& node) {
  const auto own = book_.servers.find(node);
  if (own == book_.servers.end() || own->second.numbering != numbering::sequential) return std::nullopt;
  const std::int64_t next = highest_of([](int) { return true; }) + 1;
  return book_.highest[numbering::sequential] = next;
}

void id_ledger::catch_up(const id_ledger& later, std::int64_t highest, std::int64_t skipped) {
  for (const auto& [numbering, id] : later.book_.highest) note_highest(numbering, id);
  const auto is_sequential = [](const auto& entry) {
    return entry.second.numbering == numbering::sequential;
  };
  if (std::ranges::any_of(book_.servers, is_sequential))
    note_highest(numbering::sequential, std::max(highest, highest_of([](int) { return true; }) + skipped));
}

std::map<std::string, std::string> id_ledger::names() const {
  std::map<std::string, std::string> all;
  for (const auto& [node, own] : book_.servers) all[node] = own.name;
  return all;
}

void id_ledger::note_highest(int numbering, std::int64_t id) {
  std::int64_t& known = book_.highest[numbering];
  known = std::max(known, std::min<std::int64_t>(id, std::numeric_limits<int>::max()));
}

std::int64_t id_ledger::highest_of(const std::function<bool(int)>& counts) const {
  std::int64_t found = 0;
  for (const auto& [numbering, id] : book_.highest) {
    if (counts(numbering)) found = std::max(found, id);
  }
  return found;
}

std::string id_ledger::record() const {
  return encode(book_);
}

id_ledger id_ledger::read(std::string_view record) {
  id_ledger ledger;
  ledger.book_ = decode<contents>(record);
  return ledger;
}

}  // namespace troupe::actors::manager
