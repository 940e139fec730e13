#include "actors/gateway/forwarding/tunnel_socket.hpp"

#include <utility>

#include "actors/gateway/forwarding/errands.hpp"

namespace troupe::actors::gateway {

void tunnel_socket::send(std::vector<std::string> texts, std::function<void()> written) {
  // The lock also keeps the orders in the order of their callbacks.
  const std::scoped_lock lock(mutex_);
  if (is_closed_) return;
  due_.written.push_back(std::move(written));
  stage_->tell_actor(to_origin{origin_, socket_order{socket_order::kind::send, std::move(texts)}});
}

void tunnel_socket::receive(std::function<void(std::string)> taken) {
  const std::scoped_lock lock(mutex_);
  if (is_closed_) return;
  due_.taken = std::move(taken);
  stage_->tell_actor(to_origin{origin_, socket_order{socket_order::kind::receive}});
}

void tunnel_socket::pause(std::chrono::milliseconds length, std::function<void()> over) {
  const std::scoped_lock lock(mutex_);
  if (is_closed_) return;
  due_.over = std::move(over);
  stage_->tell_actor(alarm_order{length, [self = shared_from_this()] {
                                   std::unique_lock ringing(self->mutex_);
                                   const auto resume = std::exchange(self->due_.over, {});
                                   ringing.unlock();
                                   if (resume) resume();
                                 }});
}

void tunnel_socket::close() {
  stage_->tell_actor(to_origin{origin_, socket_order{socket_order::kind::close}});
}

void tunnel_socket::take(socket_news news) {
  std::unique_lock lock(mutex_);
  if (news.what == socket_news::kind::closed) {
    is_closed_ = true;
    const callbacks dropped = std::exchange(due_, {});
    lock.unlock();
    if (dropped.closed) dropped.closed();
  } else if (news.what == socket_news::kind::received) {
    const auto taken = std::exchange(due_.taken, {});
    lock.unlock();
    if (taken) taken(std::move(news.text));
  } else if (!due_.written.empty()) {
    const auto written = std::move(due_.written.front());
    due_.written.pop_front();
    lock.unlock();
    if (written) written();
  }
}

}  // namespace troupe::actors::gateway
