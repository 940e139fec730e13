#pragma once

#include <boost/test/unit_test.hpp>
#include <future>

#include "actors/gateway/service.hpp"
#include "net/client.hpp"
#include "tests/net/channel.hpp"
#include "tests/scratch_folder.hpp"

namespace troupe::testing {

/// A real gateway on real sockets. Its actor runs on the test's thread, and the test plays every other role.
class scripted_node : public actors::context {
public:
  using preparation = std::function<void(const std::filesystem::path& local_dir)>;

  explicit scripted_node(const std::string& knobs = "", const preparation& prepare = {})
      : service([&] {
          if (prepare) prepare(folder.path());
          return config::settings::from_text("LOCAL_DIR = " + folder.path().string() + '\n' + knobs);
        }()) {
    restart_gateway();
  }

  void restart_gateway(actors::gateway::node_facts facts = {"node1", "<127.0.0.1:1>"}) {
    gateway = service.make_actor(std::move(facts));
    gateway->begin(*this);
  }

  std::future<net::response> call(net::request request) const {
    return std::async(std::launch::async, [socket = folder / "gateway.sock", request = std::move(request)] {
      return net::http_client(socket).send(request);
    });
  }

  /// Gives the actor the next message from its service.
  void take_one() { gateway->deliver({inbox_->pop()}); }

  /// Runs the actor until it sends something, which must be a `Content` for `role`.
  template <class Content>
  Content expect(std::string_view role = actors::names::server) {
    while (sent_.empty()) take_one();
    auto [to, mail] = std::move(sent_.front());
    sent_.pop_front();
    BOOST_TEST(to == role);
    BOOST_REQUIRE_MESSAGE(mail.content.get<Content>(), "the gateway sent a " << mail.content.type_name());
    ticket = mail.ticket;
    return *mail.content.get<Content>();
  }

  /// Answers what `expect` last returned.
  void answer(actors::message content) {
    gateway->deliver({.content = std::move(content), .ticket = ticket});
  }

  bool is_silent() const { return sent_.empty() && inbox_->empty(); }

  const actors::address& self() const override { return self_; }
  actors::time_point now() const override { return clock; }
  std::int64_t unix_time() const override { return 0; }
  std::uint64_t random() override { return random_ += 1000; }
  void post(const actors::address& to, actors::envelope mail) override {
    sent_.emplace_back(to.name, std::move(mail));
  }
  actors::mailbox own_mailbox() override {
    return [inbox = std::weak_ptr(inbox_)](actors::message content) {
      if (const auto open = inbox.lock()) open->push(std::move(content));
    };
  }
  void wake_at(actors::time_point) override { wants_wake = true; }
  actors::address spawn(std::string, std::unique_ptr<actors::actor>) override {
    throw std::logic_error("spawn");
  }
  void quit() override { throw std::logic_error("quit"); }
  void log(std::string_view line) override { BOOST_ERROR(line); }

  scratch_folder folder;
  actors::gateway::service service;
  std::unique_ptr<actors::actor> gateway;
  std::uint64_t ticket = 0;
  bool wants_wake = false;
  actors::time_point clock;

private:
  actors::address self_{"node1", actors::names::gateway};
  std::shared_ptr<channel<actors::message>> inbox_ = std::make_shared<channel<actors::message>>();
  std::deque<std::pair<std::string, actors::envelope>> sent_;
  std::uint64_t random_ = 0;
};

}  // namespace troupe::testing
