#include "actors/mirror/mirror.hpp"

#include <algorithm>

#include "actors/protocol/attributes.hpp"
#include "actors/protocol/listing_messages.hpp"

namespace troupe::actors::mirror {

void mirror::start() {
  behind_since_ = unix_time();
  wake();
}

bool mirror::receive(const message& content) {
  const bool known = dispatch(content, this, &mirror::on_feed_moved, &mirror::on_page, &mirror::on_written,
                              &mirror::on_opened, &mirror::on_followed, &mirror::on_refusal, &mirror::on_ask);
  wake();
  return known;
}

void mirror::wake() {
  if (!busy_ && now() >= next_step()) step();
  if (now() >= next_report_) report();
  world().wake_at(busy_ ? next_report_ : std::min(next_step(), next_report_));
}

time_point mirror::next_step() const {
  if (!connected_) return retry_at_;
  if (!complete_ || watch_.in_round()) return time_point::min();
  if (!gathering_) return next_beat_;
  return std::min(gathering_->last + lull, gathering_->first + longest_gathering);
}

void mirror::step() {
  busy_ = true;
  if (!connected_) {
    return database_->open([post = world().own_mailbox()](std::string fault, store::mirror_state state) {
      post(opened{std::move(fault), std::move(state)});
    });
  }
  gathering_.reset();
  read_mirror_page request{position_};
  if (complete_ && now() >= next_beat_) {
    next_beat_ = now() + beat;
    watch_.begin_round();
  }
  if (complete_) request.recheck = watch_.take(request.most_rows);
  send(local(names::reader), std::move(request));
}

void mirror::on_feed_moved(const feed_moved& news) {
  if (!std::exchange(greeted_, true)) send(sender(), follow_store{});
  newest_seq_ = std::max(newest_seq_, news.newest_seq);
  gathering_ = {gathering_ ? gathering_->first : now(), now()};
  if (!behind_since_ && newest_seq_ > position_.seq) behind_since_ = unix_time();
}

void mirror::on_followed(const store_followed&) {
  busy_ = false;
}

void mirror::on_opened(opened& result) {
  busy_ = false;
  if (!result.fault.empty()) return fail(std::move(result.fault));
  connected_ = true;
  complete_ = false;
  position_ = result.state.position;
  watch_ = row_watch(result.state.unsettled);
  if (position_.seq < newest_seq_ && result.state.current_as_of) behind_since_ = result.state.current_as_of;
}

void mirror::on_page(store::mirror_page& page) {
  newest_seq_ = std::max(newest_seq_, page.newest_seq);
  if (page.lost_events && !position_.copy_from) world().log("The mirror starts from a snapshot");
  writing_ = std::make_shared<const store::mirror_page>(std::move(page));
  database_->write(writing_,
                   [post = world().own_mailbox()](std::string fault) { post(written{std::move(fault)}); });
}

void mirror::on_written(written& result) {
  busy_ = false;
  const auto page = std::exchange(writing_, nullptr);
  if (!result.fault.empty()) return fail(std::move(result.fault));
  if (!std::exchange(fault_, {}).empty()) world().log("The mirror writes to its database again");
  retry_delay_ = first_retry;
  position_ = page->position;
  complete_ = page->complete;
  watch_.follow(*page);
  if (complete_ && position_.seq >= newest_seq_) {
    behind_since_.reset();
  } else if (page->current_as_of || !behind_since_) {
    behind_since_ = page->current_as_of.value_or(unix_time());
  }
  report();
}

void mirror::on_refusal(refusal& refused) {
  busy_ = false;
  fail("the store cannot be read: " + refused.cause);
}

void mirror::fail(std::string fault) {
  connected_ = false;
  retry_at_ = now() + retry_delay_;
  retry_delay_ = std::min<duration>(2 * retry_delay_, longest_retry);
  if (fault != fault_) world().log("The mirror cannot write to its database: " + fault);
  fault_ = std::move(fault);
  report();
}

mirror_status mirror::status() const {
  return {behind_since_ ? std::max<std::int64_t>(unix_time() - *behind_since_, 0) : 0,
          static_cast<std::int64_t>(newest_seq_ - std::min(position_.seq, newest_seq_)), fault_};
}

void mirror::on_ask(const ask_mirror&) {
  answer(asker(), status());
}

void mirror::report() {
  next_report_ = now() + beat;
  const mirror_status shown = status();
  classad::ad ad{{attr::my_type, "Mirror"},
                 {attr::name, server_},
                 {"MirrorIsCurrent", !behind_since_.has_value()},
                 {"MirrorLagSeconds", shown.lag_seconds},
                 {"MirrorLagEvents", shown.lag_events}};
  if (!shown.fault.empty()) ad.set("MirrorFault", shown.fault);
  send(collector_, node_ads{{share(std::move(ad))}});
}

}  // namespace troupe::actors::mirror
