#include "actors/upkeep/backup.hpp"

#include <fmt/format.h>

#include <climits>

#include "actors/upkeep/exchange.hpp"
#include "actors/upkeep/manifest.hpp"
#include "actors/upkeep/restore.hpp"
#include "actors/upkeep/store_check.hpp"
#include "cli/command.hpp"
#include "cli/options.hpp"
#include "cli/output/times.hpp"
#include "cli/progress/wording.hpp"
#include "runtime/config/settings.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

// The commands that work on this machine's node through its files, and not through its gateway.
namespace troupe::cli {

namespace {

namespace upkeep = actors::upkeep;

upkeep::state_folders state_of_node(const config::settings& knobs = config::settings::load("MASTER")) {
  return {knobs.string("LOCAL_DIR"), knobs.string("SPOOL")};
}

std::string contents_text(const upkeep::store_contents& contents) {
  return fmt::format("{} in the queue and {} in history", progress::jobs_text(contents.jobs),
                     contents.past_jobs);
}

int run_backup(arguments words) {
  std::string folder;
  options(
      "troupe backup",
      "Copies the state of this machine's node, running or not: its store, its keys and certificates, and\n"
      "users' spooled files and checkpoints. Run it as the node's account or as root, and keep the copy "
      "private.",
      "troupe backup /srv/backups/troupe-monday")
      .positional("FOLDER", "a new or empty folder", folder)
      .parse(words);
  const upkeep::backup_report report = upkeep::back_up(state_of_node(), folder);
  for (const std::string& warning : report.warnings) warn(warning);
  fmt::print("Backed up {} to {}: {} files, {}.\n", contents_text(report.contents), folder, report.files,
             progress::size_text(static_cast<double>(report.bytes) / 1024));
  return 0;
}

int run_restore(arguments words) {
  std::string folder;
  upkeep::restore_order order;
  options("troupe restore",
          "Makes a backup the state of this machine's node, which must be stopped. Jobs that were submitted "
          "since\n"
          "the backup are gone, and those that ended since will run again.",
          "troupe restore --replace /srv/backups/troupe-monday")
      .positional("FOLDER", "what 'troupe backup' made", folder)
      .flag("--replace", "if the node has state of its own, set that aside", order.replaces)
      .value("--next-id", "CLUSTER", "go on from this cluster id, in place of a guess", order.next_cluster)
      .parse(words);
  if (order.next_cluster && (order.next_cluster < 1 || order.next_cluster > INT_MAX))
    throw input_error(fmt::format("--next-id needs a number from 1 to {}", INT_MAX));
  order.backup = folder;
  const auto knobs = config::settings::load("MASTER");
  const upkeep::state_folders node = state_of_node(knobs);
  // Whoever reaches a personal pool's socket can see its jobs.
  if (knobs.personal() && std::filesystem::create_directories(node.local))
    std::filesystem::permissions(node.local, std::filesystem::perms::owner_all);
  const upkeep::restore_report report = upkeep::restore(node, order);
  fmt::print("Restored {}, as of {}.\n", contents_text(report.contents),
             format_timestamp(report.backup_time));
  if (report.next_cluster > 0) {
    fmt::print("Cluster ids go on from {}{}.\n", report.next_cluster,
               report.knew_later_ids || order.next_cluster
                   ? ""
                   : ", since those given out after the backup are not known");
  }
  for (const std::filesystem::path& kept : report.kept)
    fmt::print("What was there is now in {}\n", kept.native());
  return 0;
}

int salvage_own_store() {
  const upkeep::salvage_report report = upkeep::salvage(state_of_node());
  if (report.kept.empty()) {
    fmt::print("The store is sound, with {}. Nothing was changed.\n", contents_text(report.contents));
    return 0;
  }
  for (const std::string& loss : report.losses) fmt::print("  {}\n", one_line(loss));
  fmt::print("Salvaged {}. A job whose latest changes were lost may run again.\n",
             contents_text(report.contents));
  if (report.next_cluster > 0) fmt::print("Cluster ids go on from {}.\n", report.next_cluster);
  fmt::print("The damaged store and the list above are in {}\n", report.kept.native());
  return 0;
}

int run_store(arguments words) {
  std::string verb;
  std::vector<std::string> folders;
  bool salvages = false;
  options("troupe store",
          "'troupe store check' verifies every record of this machine's store, running or not, and exits "
          "with 1 if\n"
          "it is damaged. Run it as the node's account or as root.",
          "troupe store check")
      .positional("VERB", "check", verb)
      .positional("FOLDER", "a backup or another spool, to check that instead", folders)
      .flag("--salvage",
            "replace a stopped node's damaged store by what can be read of it, and list what is lost",
            salvages)
      .parse(words);
  if (verb != "check") throw input_error(fmt::format("'troupe store' has no verb '{}', only 'check'", verb));
  if (folders.size() > 1) throw input_error("'troupe store check' takes one folder");
  if (salvages && !folders.empty())
    throw input_error("--salvage works on the node's own store, and takes no folder");
  if (salvages) return salvage_own_store();

  if (folders.empty()) upkeep::require_node_account(state_of_node(), /*accepts_root=*/true);
  const std::filesystem::path place =
      folders.empty() ? state_of_node().spool : std::filesystem::path(folders.front());
  const bool is_backup = upkeep::manifest::is_in(place);
  const upkeep::findings found = is_backup ? upkeep::check_backup(place) : upkeep::check_store(place);
  if (found.faults.empty()) {
    fmt::print("The {} is sound: {} records, with {}.\n", is_backup ? "backup" : "store",
               found.contents.records, contents_text(found.contents));
    return 0;
  }
  for (const std::string& fault : found.faults) fmt::print("  {}\n", one_line(fault));
  throw input_error(fmt::format(
      "the store in {} is damaged.{}", place.native(),
      folders.empty() ? " Bring back a backup with 'troupe restore', or keep what can be read with "
                        "'troupe store check --salvage'."
                      : ""));
}

const registration backup_command({"backup", "", "Copy a node's state", run_backup});
const registration restore_command({"restore", "", "Bring back a node's state from a backup", run_restore});
const registration store_command({"store", "", "Check a node's store, or salvage it", run_store});

}  // namespace

}  // namespace troupe::cli
