// The registry and the stewards of several nodes, on a virtual clock.
#include "actors/membership/registry.hpp"

#include <boost/test/unit_test.hpp>

#include "actors/membership/join_code.hpp"
#include "actors/membership/steward.hpp"
#include "runtime/system/error.hpp"
#include "tests/kit/memory_store.hpp"

using namespace troupe;
using namespace troupe::actors;
using namespace troupe::actors::membership;
using namespace std::chrono_literals;
using std::chrono::days;

BOOST_AUTO_TEST_SUITE(registry_and_stewards)

/// Mail to an actor that is not there is lost. What comes to the gateway is `last_answer`.
struct small_pool {
  struct seat : context {
    seat(small_pool& home, address where, std::unique_ptr<actor> given)
        : pool(home), place(std::move(where)), rules(std::move(given)) {}

    const address& self() const override { return place; }
    time_point now() const override { return time_point(pool.elapsed); }
    std::int64_t unix_time() const override { return pool.time(); }
    std::uint64_t random() override { throw std::logic_error("secrets need better"); }
    void post(const address& to, envelope mail) override {
      mail.from = place;
      pool.in_flight.emplace_back(to, std::move(mail));
    }
    mailbox own_mailbox() override {
      return [this](message content) { post(place, {std::move(content)}); };
    }
    void wake_at(time_point) override {}
    address spawn(std::string, std::unique_ptr<actor>) override { throw std::logic_error("spawn"); }
    void quit() override { throw std::logic_error("quit"); }
    void log(std::string_view line) override { pool.logs.append(line).append("\n"); }

    small_pool& pool;
    address place;
    std::unique_ptr<actor> rules;
  };

  struct node {
    std::string id;
    std::shared_ptr<net::credentials> credentials;
    std::string kept_certificate = {};
    std::set<std::string> kept_revoked = {};
  };

  small_pool() { restart_manager(); }

  std::int64_t time() const { return 2'000'000'000 + elapsed.count(); }

  void start(const address& where, std::unique_ptr<actor> rules) {
    seats.erase(where);
    seat& taken = seats.try_emplace(where, *this, where, std::move(rules)).first->second;
    taken.rules->begin(taken);
  }

  void restart_manager() {
    store.crash();
    start(manager, std::make_unique<registry>(
                       registry_settings{authority, "cm.example", 9619, "cm.example:9618"}, store));
  }

  void settle() {
    while (!in_flight.empty() || (!disk_stalled && store.sync())) {
      if (in_flight.empty()) continue;
      auto [to, mail] = std::move(in_flight.front());
      in_flight.pop_front();
      if (to.name == names::gateway) last_answer = mail.content;
      if (seats.contains(to)) seats.at(to).rules->deliver(mail);
    }
  }

  void pass(std::chrono::seconds span, std::chrono::seconds step = 24h) {
    for (const auto end = elapsed + span; elapsed < end; settle()) {
      elapsed += std::min(step, end - elapsed);
      for (auto& [where, each] : seats) each.rules->wake();
    }
  }

  void tell(message question, const std::string& from = "manager") {
    last_answer.reset();
    in_flight.emplace_back(manager, envelope{std::move(question), {from, names::gateway}, 1});
    settle();
  }

  template <class Answer>
  Answer ask(message question) {
    tell(std::move(question));
    BOOST_REQUIRE_MESSAGE(last_answer && last_answer->get<Answer>(), logs);
    return *last_answer->get<Answer>();
  }

  bool refuses(message question, std::string_view cause) {
    const std::string given = ask<refusal>(std::move(question)).cause;
    BOOST_TEST_INFO(given);
    return given.find(cause) != std::string::npos;
  }

  std::string invite(std::int64_t uses = 1, const std::string& roles = "startd") {
    return ask<invitation_made>(make_invitation{{"root"}, roles, uses, 3600}).code;
  }

  join_pool request(const std::string& code, const std::string& key = net::make_private_key()) const {
    return {join_protocol, "1",        parse_join_code(code).secret, net::public_key_of(key), "box",
            time(),        "192.0.2.7"};
  }

  node& join(const std::string& roles = "startd") {
    const std::string key = net::make_private_key();
    const auto grant = ask<join_granted>(request(invite(1, roles), key));
    const auto credentials =
        std::make_shared<net::credentials>(key, grant.certificate, authority.certificate());
    switch_on(nodes.emplace_back(node{credentials->self().id, credentials}));
    return nodes.back();
  }

  void switch_on(node& own) {
    start({own.id, names::steward},
          std::make_unique<steward>(steward_settings{
              manager,
              {.hosts = {"box.example"}, .network = "lab"},
              own.credentials,
              [&own](std::string certificate) { own.kept_certificate = std::move(certificate); },
              [&own](std::set<std::string> ids) { own.kept_revoked.merge(ids); }}));
    settle();
  }

  void switch_off(const node& own) { seats.erase({own.id, names::steward}); }

  std::string health(const node& own) {
    const auto all = ask<node_list>(list_nodes{}).nodes;
    return std::ranges::find(all, own.id, &listed_node::id)->health;
  }

  std::chrono::seconds elapsed{0};
  const address manager{"manager", names::registry};
  net::authority authority{time()};
  testing::memory_store store;
  bool disk_stalled = false;
  std::deque<node> nodes;
  std::map<address, seat> seats;
  std::deque<std::pair<address, envelope>> in_flight;
  std::optional<message> last_answer;
  std::string logs;
};

BOOST_FIXTURE_TEST_CASE(a_code_survives_pasting_but_no_changed_character, small_pool) {
  const std::string code = invite();
  BOOST_TEST(to_string(parse_join_code(" '" + to_upper(code) + "'\r\n")) == code);
  BOOST_TEST(
      net::fingerprint_of(authority.certificate()).starts_with(parse_join_code(code).gateway.fingerprint));
  for (std::size_t at = 0; at < code.size(); ++at) {
    std::string changed = code;
    changed[at] ^= 1;
    BOOST_CHECK_THROW(parse_join_code(changed), input_error);
    BOOST_CHECK_THROW(parse_join_code(code.substr(0, at)), input_error);
  }
}

BOOST_FIXTURE_TEST_CASE(an_invitation_gives_its_roles_and_settings_and_only_its_hash_is_stored, small_pool) {
  const auto code =
      ask<invitation_made>(make_invitation{{"root"}, "startd, Schedd", 1, 60, "uids", "files", "lab"}).code;
  restart_manager();
  const auto grant = ask<join_granted>(request(code));
  BOOST_TEST((net::member_in(grant.certificate).roles == net::role_set{"MASTER", "SCHEDD", "STARTD"}));
  BOOST_TEST((grant.settings == knob_values{{"DAEMON_LIST", "MASTER SCHEDD STARTD"},
                                            {"COLLECTOR_HOST", "cm.example:9618"},
                                            {"MANAGER_HOST", "cm.example:9618"},
                                            {"CCB_ADDRESS", "cm.example:9618"},
                                            {"PRIVATE_NETWORK_NAME", "lab"},
                                            {"UID_DOMAIN", "uids"},
                                            {"FILESYSTEM_DOMAIN", "files"}}));
  std::string everything = logs;
  for (const auto& [key, value] : store.disk()) everything += key + value;
  BOOST_TEST(everything.find(parse_join_code(code).secret) == std::string::npos);

  BOOST_TEST(refuses(make_invitation{{}, "REGISTRY"}, "no role REGISTRY"));
  BOOST_TEST(refuses(make_invitation{{}, "MASTER"}, "name a role"));
  BOOST_TEST(refuses(make_invitation{{}, "STARTD", 1, 60, "a\nSTART = $(X)"}, "UID_DOMAIN"));
}

BOOST_FIXTURE_TEST_CASE(a_refused_join_names_its_cause_to_both_and_spends_nothing, small_pool) {
  const std::string code = invite(2);
  const auto both_hear = [&](const std::function<void(join_pool&)>& spoil, std::string_view cause) {
    logs.clear();
    join_pool joiner = request(code);
    spoil(joiner);
    return refuses(joiner, cause) && logs.find(cause) != std::string::npos;
  };
  BOOST_TEST(both_hear([](join_pool& it) { ++it.protocol; }, "version"));
  BOOST_TEST(both_hear([](join_pool& it) { it.time -= 7200; }, "clock is 120 minutes behind"));
  BOOST_TEST(both_hear([](join_pool& it) { it.secret += '0'; }, "unknown"));
  BOOST_TEST(both_hear([](join_pool& it) { it.public_key = "x"; }, "key"));
  for (int use = 0; use < 2; ++use) ask<join_granted>(request(code));
  restart_manager();
  BOOST_TEST(both_hear([](join_pool&) {}, "has been used"));

  const std::string cancelled = invite();
  const std::string late = invite();
  ask<invitation_cancelled>(cancel_invitation{{"root"}, cancelled});
  BOOST_TEST(refuses(request(cancelled), "cancelled"));
  pass(1h);
  BOOST_TEST(refuses(request(late), "has expired"));
  pass(registry::memory + 1s);
  invite();
  BOOST_TEST(refuses(request(late), "expired long ago"));
}

BOOST_FIXTURE_TEST_CASE(a_join_whose_answer_was_lost_is_repeated_for_free, small_pool) {
  for (const bool reached_the_disk : {false, true}) {
    const std::string code = invite();
    const join_pool joiner = request(code);
    disk_stalled = true;
    tell(joiner);
    BOOST_TEST(!last_answer);
    if (reached_the_disk) store.crash_after_writing();
    disk_stalled = false;
    restart_manager();
    const std::string first = ask<join_granted>(joiner).certificate;
    BOOST_TEST(ask<join_granted>(joiner).certificate == first);
    BOOST_TEST(refuses(request(code), "has been used"));
  }
  BOOST_TEST(ask<node_list>(list_nodes{}).nodes.size() == 2U);
}

BOOST_FIXTURE_TEST_CASE(certificates_renew_themselves_well_before_they_expire, small_pool) {
  node& present = join();
  node& absent = join();
  switch_off(absent);
  for (int day = 0; day < 200; ++day) {
    pass(days(1));
    BOOST_REQUIRE(present.credentials->self().expires - time() >= std::chrono::seconds(days(59)).count());
  }
  BOOST_TEST(present.kept_certificate == present.credentials->certificate());
  BOOST_TEST((present.credentials->self().roles == net::role_set{"MASTER", "STARTD"}));
  BOOST_TEST(health(absent) == "expired");
  BOOST_TEST(logs.find("WARNING") == std::string::npos);

  seats.erase(manager);
  pass(days(50));
  BOOST_TEST(logs.find("join with a new invitation") != std::string::npos);
}

BOOST_FIXTURE_TEST_CASE(only_gateways_for_people_are_certified_for_hosts, small_pool) {
  BOOST_TEST(join("SCHEDD").credentials->self().hosts.at(0) == "box.example");
  BOOST_TEST(join("STARTD").credentials->self().hosts.empty());
}

BOOST_FIXTURE_TEST_CASE(health_follows_reports_and_links, small_pool) {
  node& one = join();
  BOOST_TEST(health(one) == "up");
  tell(peer_down{one.id});
  BOOST_TEST(health(one) == "down");
  tell(peer_up{one.id});
  BOOST_TEST(health(one) == "up");
  switch_off(one);
  pass(registry::longest_silence);
  BOOST_TEST(health(one) == "down");
}

BOOST_FIXTURE_TEST_CASE(every_node_learns_of_a_revocation_also_one_that_was_down, small_pool) {
  node& victim = join();
  node& present = join();
  node& absent = join();
  switch_off(absent);
  BOOST_TEST(refuses(revoke_node{{"root"}, "box"}, "3 nodes are called box"));
  BOOST_TEST(refuses(revoke_node{{"root"}, "other"}, "no node other"));
  ask<node_revoked>(revoke_node{{"root"}, victim.id});
  BOOST_TEST((present.credentials->is_revoked(victim.id) && present.kept_revoked.contains(victim.id)));

  restart_manager();
  switch_on(absent);
  BOOST_TEST((absent.credentials->is_revoked(victim.id) && absent.kept_revoked.contains(victim.id)));
  BOOST_TEST(ask<join_granted>(request(invite())).revoked.at(0) == victim.id);
  pass(days(40));
  BOOST_TEST((victim.kept_certificate.empty() && health(victim) == "revoked"));
}

BOOST_FIXTURE_TEST_CASE(a_node_that_the_store_lacks_is_known_by_its_own_certificate_alone, small_pool) {
  tell(node_report{net::authority(time()).enrol({"n", "n", {"SCHEDD"}})->certificate()}, "n");
  tell(node_report{authority.enrol({"other", "n", {"SCHEDD"}})->certificate()}, "n");
  BOOST_TEST(ask<node_list>(list_nodes{}).nodes.empty());
  tell(node_report{authority.enrol({"n", "n", {"SCHEDD"}})->certificate()}, "n");
  BOOST_TEST(ask<node_list>(list_nodes{}).nodes.at(0).roles == "SCHEDD");
}

BOOST_AUTO_TEST_SUITE_END()
