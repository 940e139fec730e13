#include "actors/gateway/spool_sweep.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <ctime>
#include <mutex>

#include "actors/gateway/inquiry.hpp"
#include "actors/gateway/spool_book.hpp"
#include "actors/gateway/spool_errands.hpp"
#include "runtime/process/paths.hpp"

namespace troupe::actors::gateway {
namespace {

void remove_if_expired(const std::shared_ptr<backstage>& stage, const std::string& owner,
                       const std::string& folder) {
  const std::int64_t expiry = std::time(nullptr) - stage->spools().lifetime().count() - 1;
  // The folder's own time spares most spools a look inside.
  if (struct stat facts{}; ::stat(folder.c_str(), &facts) != 0 || facts.st_ctime > expiry) return;
  send_errand(stage, owner, process::empty_spool{folder, expiry}, [=](const process::file_reply& reply) {
    if (reply.failed) {
      stage->tell_actor(gateway_note{fmt::format("The spool {} stays: {}", folder, reply.failed.text)});
    } else if (reply.part.bytes == encode(process::spool_emptied{true}) && ::rmdir(folder.c_str()) == 0) {
      stage->tell_actor(gateway_note{fmt::format("The spool {} has expired", folder)});
    }
  });
}

void sweep_spools_of(const std::shared_ptr<backstage>& stage, const std::string& owner) {
  const std::vector<std::string> folders = stage->spools().folders_of(owner);
  if (folders.empty()) return;
  find_spools_in_use(stage, owner, [=](const spool_names& answer) {
    const auto* in_use = std::get_if<std::set<std::string>>(&answer);
    if (in_use == nullptr) return;
    for (const std::string& folder : folders) {
      if (in_use->contains(std::string(process::last_component(folder)))) {
        ::utimensat(AT_FDCWD, folder.c_str(), nullptr,
                    AT_SYMLINK_NOFOLLOW);  // Its time starts when they leave.
      } else {
        remove_if_expired(stage, owner, folder);
      }
    }
  });
}

}  // namespace

std::jthread start_spool_sweeps(const std::shared_ptr<backstage>& stage) {
  return std::jthread([stage](const std::stop_token& stop) {
    using namespace std::chrono_literals;
    const auto interval = std::clamp<std::chrono::seconds>(stage->spools().lifetime() / 10, 1s, 1h);
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any stopped;
    // The first comes early, since a personal pool may never live for an hour.
    for (auto pause = std::min<std::chrono::seconds>(interval, 1min);
         !stopped.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); }); pause = interval) {
      for (const std::string& owner : stage->spools().owners()) sweep_spools_of(stage, owner);
    }
  });
}

}  // namespace troupe::actors::gateway
