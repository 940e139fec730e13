#include "actors/gateway/forwarding/inbound_desk.hpp"

#include <filesystem>

#include "actors/gateway/routes.hpp"

namespace troupe::actors::gateway {

class inbound_desk::link_responder : public net::responder {
public:
  link_responder(std::shared_ptr<backstage> stage, requester origin)
      : stage_(std::move(stage)), origin_(std::move(origin)) {}
  link_responder(const link_responder&) = delete;
  link_responder& operator=(const link_responder&) = delete;
  ~link_responder() override {
    if (!has_answered_) pass(net::error_response(500, "the request was dropped"));
  }

  void respond(net::response answer, std::function<void()> sent) override {
    if (answer.body.size() > most_forwarded_bytes)
      answer = net::error_response(413, "the answer is too large to pass between servers; ask for less");
    pass(std::move(answer));
    if (sent) sent();
  }

  std::shared_ptr<net::websocket> upgrade(std::function<void()> closed) override {
    has_answered_ = true;
    auto socket = std::make_shared<tunnel_socket>(stage_, origin_, std::move(closed));
    stage_->tell_actor(tunnel_opened{origin_, socket});
    return socket;
  }

private:
  void pass(net::response answer) {
    has_answered_ = true;
    stage_->tell_actor(to_origin{
        origin_, forwarded_reply{
                     answer.status, {answer.headers.begin(), answer.headers.end()}, std::move(answer.body)}});
  }

  std::shared_ptr<backstage> stage_;
  requester origin_;
  bool has_answered_ = false;
};

inbound_desk::~inbound_desk() {
  for (const auto& [origin, socket] : tunnels_) socket->take({});
}

bool inbound_desk::receive(const envelope& mail) {
  asker_ = {mail.from, mail.ticket};
  return dispatch(mail.content, this, &inbound_desk::on_probe, &inbound_desk::on_request,
                  &inbound_desk::on_news, &inbound_desk::on_opened, &inbound_desk::on_outgoing);
}

void inbound_desk::on_probe(const probe_gateway&) {
  const std::filesystem::path local_dir = stage_->configured().string("LOCAL_DIR");
  on_outgoing({asker_, gateway_alive{incarnation_, stage_->facts().address, stage_->url(),
                                     std::filesystem::absolute(local_dir / "gateway.sock")}});
}

void inbound_desk::on_request(forwarded_request& request) {
  net::call call{.message = {std::move(request.method),
                             std::move(request.path),
                             {request.query.begin(), request.query.end()},
                             {request.headers.begin(), request.headers.end()},
                             std::move(request.body)},
                 .from = {.uid = {}, .address = request.by.address},
                 .caller = {},
                 .wants_websocket = request.wants_websocket,
                 .reply = std::make_shared<link_responder>(stage_, asker_)};
  std::make_shared<conversation>(stage_, std::move(call), std::move(request.by))->begin(follow_route);
}

void inbound_desk::on_news(socket_news& news) {
  const auto found = tunnels_.find({asker_.to.node, asker_.ticket});
  if (found == tunnels_.end()) return;
  const std::shared_ptr<tunnel_socket> socket = found->second;
  if (news.what == socket_news::kind::closed) tunnels_.erase(found);
  socket->take(std::move(news));
}

void inbound_desk::on_opened(const tunnel_opened& opened) {
  tunnels_[{opened.origin.to.node, opened.origin.ticket}] = opened.socket;
  on_outgoing({opened.origin, forwarded_reply{101, {}, {}}});
}

void inbound_desk::on_outgoing(const to_origin& outgoing) {
  world_.post(outgoing.origin.to, {.content = outgoing.content, .ticket = outgoing.origin.ticket});
}

void inbound_desk::on_link_change(const std::string& node) {
  for (auto next = tunnels_.lower_bound({node, 0}); next != tunnels_.end() && next->first.first == node;)
    tunnels_.extract(next++).mapped()->take({});
}

}  // namespace troupe::actors::gateway
