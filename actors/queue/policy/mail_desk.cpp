#include "actors/queue/policy/mail_desk.hpp"

#include "actors/queue/policy/letter.hpp"
#include "actors/queue/policy/mailer.hpp"
#include "actors/queue/policy/site_policy.hpp"

namespace troupe::actors::queue {

void mail_desk::on_change(const transition& change) {
  if (settings().site->mail.program.empty()) return;
  for (const feed_event& event : change.events()) {
    if (!wants_mail_for(change.after(), event)) continue;
    if (!mailer_) mailer_ = world().spawn("mailer", std::make_unique<mailer>(services()));
    answer_when_durable({*mailer_}, mail_due{change.after(), event});
  }
}

bool mail_desk::wind_down() {
  if (mailer_ && !std::exchange(is_stopping_, true)) send(*mailer_, stop_role{});
  return !mailer_ || has_stopped_;
}

bool mail_desk::receive(const message& content) {
  if (!content.get<role_stopped>()) return false;
  has_stopped_ = true;
  return true;
}

}  // namespace troupe::actors::queue
