#include "cli/first_start.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "actors/membership/identity_folder.hpp"
#include "actors/membership/joining.hpp"
#include "cli/command.hpp"
#include "net/sockets.hpp"
#include "runtime/config/joined.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/file.hpp"

namespace troupe::cli {

namespace {

namespace fs = std::filesystem;

/// Root's node serves the whole machine, so it needs the place where every user's commands look.
void configure_machine() {
  const fs::path local_dir = config::settings::from_text("").string("LOCAL_DIR");
  const fs::path site = "/etc/troupe";
  fs::create_directories(site);
  replace_file(
      site / "troupe.conf",
      fmt::format("# What this node's invitation gave it. Your own settings go below, or in config.d.\n"
                  "include ifexist : {}\n",
                  config::joined_file(local_dir).native()));
}

}  // namespace

void join_if_invited(const std::string& given_code) {
  config::settings knobs = config::settings::load("MASTER");
  const std::string code = given_code.empty() ? knobs.string("JOIN_CODE") : given_code;
  if (code.empty()) return;
  const bool is_machine_wide = knobs.personal() && ::geteuid() == 0 && !std::getenv("XDG_STATE_HOME") &&
                               !std::getenv("_CONDOR_LOCAL_DIR");
  const fs::path local_dir = (is_machine_wide ? config::settings::from_text("") : knobs).string("LOCAL_DIR");
  const actors::membership::identity_folder folder(local_dir);
  if (given_code.empty() && folder.has_identity() && !folder.has_authority()) return;

  if (net::connect_unix(local_dir / "gateway.sock"))
    throw input_error(
        fmt::format("a node is already running in {}; 'troupe stop' stops it", local_dir.native()));
  // A node without root runs every job as its own account, so one in a home folder is for its user alone.
  if (fs::create_directories(local_dir) && knobs.personal() && !is_machine_wide)
    fs::permissions(local_dir, fs::perms::owner_all);
  const auto before = std::signal(SIGPIPE, SIG_IGN);
  const bool joined = actors::membership::join(
      local_dir, code, std::chrono::seconds(knobs.integer("JOIN_TIMEOUT", 0, 1'000'000)));
  std::signal(SIGPIPE, before);
  if (is_machine_wide) configure_machine();
  if (joined) {
    fmt::print(stderr, "Joined the pool as node {}. From now on, 'troupe node' alone starts it.\n",
               folder.load()->self().id);
  } else if (!given_code.empty()) {
    warn(fmt::format("this node is in the pool already, so the code is not used. To join anew, remove {}",
                     folder.path().native()));
  }
}

}  // namespace troupe::cli
