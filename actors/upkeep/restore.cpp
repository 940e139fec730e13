#include "actors/upkeep/restore.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "actors/membership/identity_folder.hpp"
#include "actors/upkeep/catch_up.hpp"
#include "actors/upkeep/exchange.hpp"
#include "actors/upkeep/extraction.hpp"
#include "actors/upkeep/record_audit.hpp"
#include "runtime/system/account.hpp"
#include "runtime/system/text.hpp"
#include "store/journal.hpp"
#include "store/scavenging.hpp"

namespace troupe::actors::upkeep {
namespace {

namespace fs = std::filesystem;

std::string content_or_nothing(const fs::path& file) {
  return fs::exists(file) ? read_file(file) : "";
}

/// Every node makes itself one at its first start, and keeps it.
bool is_same_node(const state_folders& present, const state_folders& restored) {
  return content_or_nothing(present / "local/token.key") == content_or_nothing(restored / "local/token.key");
}

/// Nodes and tokens that have been revoked since the backup stay so.
void keep_revocations(const state_folders& present, const state_folders& restored) {
  const auto revoked = split_list(content_or_nothing(present / "local/identity/revoked"));
  if (const membership::identity_folder folder(restored.local); !revoked.empty() && folder.has_identity())
    folder.keep_revoked({revoked.begin(), revoked.end()});
  if (is_same_node(present, restored) && fs::exists(present / "local/token.list"))
    replace_file(restored / "local/token.list", read_file(present / "local/token.list"), 0600);
}

/// Returns the number of its last commit, or nothing unless it is whole.
std::optional<std::int64_t> learn_from(const store::spool_paths& present, catch_up& counters) {
  try {
    store::scavenge(present,
                    [&](const std::string& key, const std::string& record) { counters.learn(key, record); });
    return store::inspect(present);
  } catch (const std::runtime_error&) {
    return std::nullopt;  // That it is missing, damaged, unreadable or too new is often the reason for a
                          // restore.
  }
}

void bring_up_to_date(const state_folders& present, const state_folders& restored, const restore_order& order,
                      restore_report& report) {
  const std::int64_t backup_commit = store::inspect(store::spool_paths(restored.spool));
  store::journal stored(restored.spool);
  catch_up::outcome caught;
  stored.read([&](const store::snapshot& earlier) {
    report.contents = audit_records(earlier, /*has_holes=*/false).contents;
    catch_up counters(earlier);
    report.knew_later_ids = learn_from(store::spool_paths(present.spool), counters) >= backup_commit &&
                            is_same_node(present, restored);
    caught = counters.finish(earlier, report.knew_later_ids, order.next_cluster);
  });
  stored.append({&caught.changes, 1});
  report.next_cluster = caught.next_cluster;
}

}  // namespace

restore_report restore(const state_folders& node, const restore_order& order) {
  const manifest listed = manifest::read(order.backup);
  if (::geteuid() == 0 && listed.account != user_name(0))
    throw input_error(
        fmt::format("this is the backup of a node that ran as {0}. Restore it as {0}, not as root.",
                    one_line(listed.account)));
  exchange swap(node);
  std::vector<std::string_view> parts(store_parts.begin(), store_parts.end());
  parts.insert(parts.end(), file_parts.begin(), file_parts.end());
  const auto present =
      std::ranges::find_if(parts, [&](std::string_view part) { return fs::exists(node / part); });
  if (present != parts.end() && !order.replaces) {
    throw input_error(
        fmt::format("this node has state of its own, such as {}. With --replace, that is set aside and the "
                    "backup takes its place.",
                    (node / *present).native()));
  }

  restore_report report{.backup_time = listed.time};
  extract_files(order.backup, listed, swap.incoming());
  bring_up_to_date(node, swap.incoming(), order, report);
  keep_revocations(node, swap.incoming());
  const state_folders kept = swap.commit(parts);
  for (const fs::path& folder : std::set{kept.local, kept.spool}) {
    if (fs::exists(folder)) report.kept.push_back(folder);
  }
  return report;
}

}  // namespace troupe::actors::upkeep
