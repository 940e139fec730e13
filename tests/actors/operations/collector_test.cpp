#include "actors/manager/collector.hpp"

#include <boost/test/unit_test.hpp>

#include "actors/execute/machine.hpp"
#include "actors/protocol/wire.hpp"
#include "tests/kit/scripted_host.hpp"

using namespace troupe;
using namespace troupe::actors;
using namespace std::chrono_literals;

BOOST_AUTO_TEST_SUITE(collecting)

/// A machine on the node "far" that reports to a site's collector, which relays to the pool's. The test
/// speaks for every other actor. What crosses nodes is encoded and decoded.
class tree {
public:
  const address machine{"far", names::machine};
  const address site{"site", names::collector};
  const address top{"top", names::collector};
  const address shadow{"submit", "shadow/1"};

  tree() {
    add(top, std::make_unique<manager::collector>());
    add(site, std::make_unique<manager::collector>());
    tell({"site", names::node}, site, collector_terms{top});
    tell({"top", names::negotiator}, top, watch_offers{});
    const node_identity identity{
        .host = "far.example.org", .network_attributes = {{"PrivateNetworkName", "lab"}}, .collector = site};
    const auto knobs = config::settings::from_text("NUM_CPUS = 200\nMEMORY = 100000\nDISK = 100000000");
    add(machine,
        std::make_unique<execute::machine>(
            std::make_shared<execute::machine_settings>(execute::configure_machine(knobs, identity)), host_));
    deliver();
  }

  void tell(const address& from, const address& to, message content) {
    mail_.emplace_back(to, envelope{std::move(content), from});
    deliver();
  }
  void claim(claim_id id) {
    tell(shadow, machine,
         request_claim{.claim = id, .owner = "ada", .request = share({{"Requirements", true}})});
  }
  std::vector<shared_ad> listed(const std::string& type = "") {
    tell({"top", names::gateway}, top, list_ads{type});
    return last<ads_found>().ads;
  }
  /// Only the collectors notice.
  void pass(duration time) {
    now_ += time;
    for (const address& where : {site, top}) cast_.at(where)->rules->wake();
    deliver();
  }
  template <class Content>
  Content& last() {
    const auto found = std::find_if(seen.rbegin(), seen.rend(), std::mem_fn(&message::get<Content>));
    BOOST_REQUIRE(found != seen.rend());
    return *found->template get<Content>();
  }
  template <class Content>
  std::size_t bytes_of_last() {
    return encode(last<Content>()).size();
  }

  std::vector<message> seen;
  /// The next message to this actor is lost.
  std::optional<address> loses;

private:
  struct part : context {
    part(tree& home, address where, std::unique_ptr<actor> rules)
        : home(home), where(std::move(where)), rules(std::move(rules)) {}
    const address& self() const override { return where; }
    time_point now() const override { return home.now_; }
    std::int64_t unix_time() const override { return 1'800'000'000; }
    std::uint64_t random() override { return 4; }
    void post(const address& to, envelope mail) override {
      mail.from = where;
      home.mail_.emplace_back(to, std::move(mail));
    }
    mailbox own_mailbox() override {
      return [](const message&) {};
    }
    void wake_at(time_point) override {}
    address spawn(std::string name, std::unique_ptr<actor> child) override {
      home.add({where.node, name}, std::move(child));
      return {where.node, name};
    }
    void quit() override {}
    void log(std::string_view) override {}

    tree& home;
    address where;
    std::unique_ptr<actor> rules;
  };

  void add(const address& where, std::unique_ptr<actor> rules) {
    part& added = *(cast_[where] = std::make_unique<part>(*this, where, std::move(rules)));
    added.rules->begin(added);
  }
  void deliver() {
    for (; !mail_.empty(); mail_.pop_front()) {
      auto& [to, mail] = mail_.front();
      if (to.node != mail.from.node) {
        const wire_type* type = wire_type_of(mail.content);
        BOOST_REQUIRE_MESSAGE(type, mail.content.type_name() + " has no wire type");
        std::string bytes;
        type->encode(bytes, mail.content);
        mail.content = type->decode(bytes);
      }
      seen.push_back(mail.content);
      if (loses == to) {
        loses.reset();
      } else if (cast_.contains(to)) {
        cast_.at(to)->rules->deliver(mail);
      }
    }
  }

  time_point now_;
  testing::scripted_host host_{[this] { return now_; }};
  std::map<address, std::unique_ptr<part>> cast_;
  std::deque<std::pair<address, envelope>> mail_;
};

BOOST_FIXTURE_TEST_CASE(a_machine_behind_a_site_is_offered_with_its_slots, tree) {
  claim(7);
  const offer_changed news = last<offer_changed>();
  BOOST_TEST((news.machine == machine));
  BOOST_TEST(news.offer->integer("Cpus").value() == 199);
  BOOST_TEST(news.settled == std::vector<claim_id>{7});
  BOOST_TEST(news.slots.at(0)->integer("TroupeClaim").value() == 7);
  BOOST_TEST(news.slots.at(0)->string("PrivateNetworkName").value() == "lab");
  BOOST_TEST(news.slots.at(0)->parent() == news.offer->parent());

  tell(shadow, {"far", "slot/7"}, release_claim{});
  BOOST_TEST(last<offer_changed>().slots_gone == std::vector<std::string>{"slot1_1@far.example.org"});
  BOOST_TEST(listed().size() == 1U);
}

BOOST_FIXTURE_TEST_CASE(only_changes_travel_and_what_slots_share_travels_once, tree) {
  const std::size_t common = encode(last<machine_report>().common).size();
  for (claim_id id = 1; id <= 100; ++id) claim(id);
  BOOST_TEST(bytes_of_last<machine_report>() < 500U);
  tell(shadow, {"far", "slot/7"}, release_claim{});
  BOOST_TEST(bytes_of_last<machine_report>() < 150U);

  tell({"far", names::link}, machine, peer_up{"site", {role::collector}});
  BOOST_TEST(last<machine_report>().slots.size() == 99U);
  BOOST_TEST(bytes_of_last<machine_report>() < common + 100 * 400);
  BOOST_TEST(listed().size() == 100U);
}

BOOST_FIXTURE_TEST_CASE(a_lost_report_is_made_good_at_either_level, tree) {
  claim_id id = 0;
  for (const address& level : {site, top}) {
    loses = level;
    claim(++id);
    claim(++id);
    BOOST_TEST(listed().size() == id + 1);
    BOOST_TEST(last<offer_changed>().complete);
  }
}

BOOST_FIXTURE_TEST_CASE(a_machine_goes_with_its_link_or_with_its_sites, tree) {
  tell({"top", names::link}, top, peer_down{"far"});
  BOOST_TEST(listed().size() == 1U);
  tell({"site", names::link}, site, peer_down{"far"});
  BOOST_TEST(!last<offer_changed>().offer);
  BOOST_TEST(listed().empty());

  tell({"far", names::link}, machine, peer_up{"site", {role::collector}});
  tell({"top", names::link}, top, peer_down{"site"});
  BOOST_TEST(listed().empty());
  tell({"site", names::link}, site, peer_up{"top", {role::collector}});
  BOOST_TEST(listed().size() == 1U);
}

BOOST_FIXTURE_TEST_CASE(a_silent_machine_expires, tree) {
  pass(manager::collector::lifetime);
  BOOST_TEST(listed().size() == 1U);
  pass(1s);
  BOOST_TEST(listed().empty());
  BOOST_TEST(!last<offer_changed>().offer);
}

BOOST_FIXTURE_TEST_CASE(a_node_speaks_only_of_its_own_ads, tree) {
  tell({"other", names::collector}, top, relayed_ads{machine});
  tell({"other", names::gateway}, top, advertise_ads{{share({{"Requirements", true}})}, /*invalidate=*/true});
  BOOST_TEST(listed().size() == 1U);
  tell({"other", names::node}, top, node_ads{{share({{"MyType", "DaemonMaster"}, {"TroupeNode", "far"}})}});
  BOOST_TEST(listed("daemonmaster").at(0)->string("TroupeNode").value() == "other");
}

BOOST_FIXTURE_TEST_CASE(posted_ads_are_relayed_and_expire_and_are_never_offered, tree) {
  const address gateway{"submit", names::gateway};
  const auto posted = [](const char* name, int seconds) {
    return share({{"MyType", "Machine"}, {"Name", name}, {"Cpus", 8}, {"ClassAdLifetime", seconds}});
  };
  tell(gateway, site, advertise_ads{{posted("a", 10), posted("b", 100), posted("c", 100), posted("C", 100)}});
  BOOST_TEST(listed("Machine").size() == 4U);
  BOOST_TEST((last<offer_changed>().machine == machine));
  pass(10s);
  BOOST_TEST(listed("Machine").size() == 3U);
  tell(gateway, site,
       advertise_ads{{share({{"Requirements", classad::parse_expr(R"(Name == "b")")}})}, true});
  BOOST_TEST(last<ads_changed>().count == 1);
  BOOST_TEST(listed("Machine").size() == 2U);
}

BOOST_FIXTURE_TEST_CASE(a_node_posts_only_so_many_ads, tree) {
  constexpr std::int64_t most = 100'000;
  advertise_ads many;
  for (std::int64_t number = 0; number <= most; ++number)
    many.ads.push_back(share({{"MyType", "Licence"}, {"Name", std::to_string(number)}}));
  tell({"submit", names::gateway}, top, many);
  BOOST_TEST(last<ads_changed>().count == most);
  tell({"submit", names::gateway}, top, advertise_ads{{many.ads.front(), many.ads.back()}});
  BOOST_TEST(last<ads_changed>().count == 1);
}

BOOST_FIXTURE_TEST_CASE(only_the_holder_of_a_claim_is_heard_about_it, tree) {
  claim(7);
  const address stranger{"other", "shadow/2"};
  tell(stranger, machine, resume_claim{.claim = 7, .shadow = stranger});
  tell(stranger, machine, resume_claim{.claim = 7, .shadow = {"submit", "shadow/2"}});
  tell(stranger, {"far", "slot/7"}, release_claim{});
  tell({"other", names::server}, {"far", "slot/7"}, check_claim{7, 0});
  BOOST_TEST(listed().size() == 2U);
  tell({"submit", names::server}, {"far", "slot/7"}, check_claim{7, 0});
  BOOST_TEST(listed().size() == 1U);
}

BOOST_AUTO_TEST_SUITE_END()
