#include "actors/node/restart_check.hpp"

#include <unistd.h>

#include "actors/gateway/policy.hpp"
#include "actors/link/link_settings.hpp"
#include "actors/node/membership_setup.hpp"
#include "actors/node/node_port.hpp"
#include "actors/node/presence.hpp"
#include "runtime/process/host.hpp"
#include "runtime/system/account.hpp"
#include "store/store.hpp"

namespace troupe::actors::node {

namespace {

/// Recipes only keep these for their actors, and none is started.
class untouched_services : public store::store, public process::host {
  void commit(troupe::store::batch, commit_callback) override {}
  void read(std::function<void(const troupe::store::snapshot&)>) override {}
  std::unique_ptr<process::keeper> open_keeper(const std::string&, const std::string&,
                                               std::function<void(process::keeper_event)>) override {
    return nullptr;
  }
  std::unique_ptr<process::file_lane> open_lane(const std::string&,
                                                std::function<void(process::file_reply)>) override {
    return nullptr;
  }
};

}  // namespace

void rehearse_start(const config::settings& knobs) {
  const node_identity identity{.roles = listed_roles(knobs),
                               .host = knobs.string("FULL_HOSTNAME"),
                               .account = user_name(::geteuid()),
                               .has_root = ::geteuid() == 0};
  untouched_services services;
  configure_roles(knobs, identity, services, services);
  configure_presence(knobs, identity, 0);
  for (const char* subsystem : {"MASTER", "SCHEDD"}) std::ignore = gateway::policy(knobs, subsystem);
  for (const char* knob : {"COLLECTOR_HOST", "MANAGER_HOST", "CCB_ADDRESS", "CONDOR_VIEW_HOST"}) {
    link::address_in(knobs, knob);
  }
  std::ignore = knobs.integer("MAX_NODE_LINKS", 1);
  if (!knobs.personal()) node_port::check(knobs);
}

}  // namespace troupe::actors::node
