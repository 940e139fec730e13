#include "actors/queue/workflow/journal.hpp"

#include "actors/queue/state/keys.hpp"

namespace troupe::actors::queue {

std::string journal_key(int workflow, std::uint64_t record) {
  return keys::extended(keys::numbered(keys::kind::workflow, static_cast<std::uint64_t>(workflow)), record);
}

std::vector<std::string> read_journal(const store::snapshot& stored, int workflow, std::uint64_t records) {
  std::vector<std::string> found;
  stored.scan(journal_key(workflow, 0), journal_key(workflow, records),
              [&](std::string_view, std::string_view record) {
                found.emplace_back(record);
                return true;
              });
  return found;
}

}  // namespace troupe::actors::queue
