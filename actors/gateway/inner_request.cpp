#include "actors/gateway/inner_request.hpp"

#include "actors/gateway/routes.hpp"
#include "runtime/system/error.hpp"

namespace troupe::actors::gateway {
namespace {

class inner_responder : public net::responder {
public:
  inner_responder(std::shared_ptr<backstage> stage, std::function<void(net::response)> answered)
      : stage_(std::move(stage)), answered_(std::move(answered)) {}
  inner_responder(const inner_responder&) = delete;
  inner_responder& operator=(const inner_responder&) = delete;
  ~inner_responder() override {
    if (!has_answered_) inner_responder::respond(net::error_response(500, "the request was dropped"), {});
  }

  void respond(net::response answer, std::function<void()> sent) override {
    has_answered_ = true;
    stage_->run(lane::quick, [answered = answered_, answer = std::move(answer)]() mutable {
      answered(std::move(answer));
    });
    if (sent) sent();
  }

  std::shared_ptr<net::websocket> upgrade(std::function<void()> /*closed*/) override {
    throw input_error("one WebSocket cannot carry another");
  }

private:
  std::shared_ptr<backstage> stage_;
  std::function<void(net::response)> answered_;
  bool has_answered_ = false;
};

}  // namespace

void inner_client::send(net::request request, std::function<void(net::response)> answered) const {
  upgraded_
      ->offshoot(std::move(request),
                 std::make_shared<inner_responder>(upgraded_->stage(), std::move(answered)))
      ->begin(follow_route);
}

}  // namespace troupe::actors::gateway
