#include "actors/gateway/job_terminal.hpp"

#include <fmt/format.h>

#include <ctime>
#include <mutex>
#include <random>

#include "actors/gateway/inquiry.hpp"
#include "actors/gateway/job_lookup.hpp"
#include "actors/gateway/parameters.hpp"
#include "actors/gateway/requests.hpp"
#include "actors/gateway/spool_errands.hpp"
#include "actors/gateway/terminal_relay.hpp"
#include "actors/protocol/attempt_messages.hpp"
#include "actors/protocol/attributes.hpp"
#include "actors/protocol/terminal_messages.hpp"
#include "runtime/system/error.hpp"

namespace troupe::actors::gateway {
namespace {

std::uint64_t random_terminal_number() {
  std::random_device source;
  return std::uniform_int_distribution<std::uint64_t>()(source);
}

/// Connects a relay to its socket and its machine. It lives in the callbacks that it waits for.
class terminal_session : public std::enable_shared_from_this<terminal_session> {
public:
  terminal_session(const conversation& talk, job_id job, std::optional<attempt_located> where)
      : stage_(talk.stage()), token_(talk.call().caller), job_(job), where_(std::move(where)) {}

  void begin(conversation& talk) {
    const std::scoped_lock lock(mutex_);
    socket_ = talk.upgrade(later([this] {
      is_closed_ = true;
      relay_.fail("the connection has closed");
    }));
    await_tick();
    carry_on();
  }

private:
  /// A callback for any thread, which makes `change` on a worker and then does what has become due.
  std::function<void()> later(std::function<void()> change) {
    return [self = shared_from_this(), change = std::move(change)] {
      self->stage_->run(lane::quick, [self, change] { self->apply(change); });
    };
  }

  void apply(const std::function<void()>& change) {
    const std::scoped_lock lock(mutex_);
    try {
      change();
    } catch (const std::exception& error) {
      relay_.fail(error.what());
    }
    carry_on();
  }

  void await_tick() {
    socket_->pause(
        std::chrono::seconds(1), later([this] {
          if (!token_.empty() && !stage_->rules().tokens().holder(token_, std::chrono::system_clock::now()))
            relay_.fail("the token has expired or been revoked");
          relay_.tick();
          await_tick();
        }));
  }

  void carry_on() {
    send_texts();
    for (process::terminal_call& call : relay_.calls()) ask_machine(std::move(call));
    if (is_closed_ || !relay_.wants_message() || std::exchange(is_receiving_, true)) return;
    socket_->receive([self = shared_from_this()](std::string text) {
      self->later([session = self.get(), text = std::move(text)] {
        session->is_receiving_ = false;
        session->relay_.take_message(text);
      })();
    });
  }

  /// After an exit it is the client that closes: a slow one could lose the last output if this end did.
  void send_texts() {
    if (is_writing_ || is_closed_) return;
    if (std::vector<std::string> texts = relay_.texts(); !texts.empty()) {
      is_writing_ = true;
      socket_->send(std::move(texts), later([this] { is_writing_ = false; }));
    } else if (relay_.has_failed()) {
      is_closed_ = true;
      socket_->close();
    }
  }

  void ask_machine(process::terminal_call call) {
    const auto answered = [self = shared_from_this(), what = call.what,
                           number = call.number](const message& answer) {
      self->later([session = self.get(), what, number, answer] {
        if (const auto* refused = answer.get<refusal>()) session->relay_.take_refusal(*refused);
        if (const auto* given = answer.get<process::terminal_answer>())
          session->relay_.take_answer(what, number, *given);
      })();
    };
    if (!where_) return answered(refusal{refusal::kind::not_found, {}});
    stage_->tell_actor(inquiry{where_->machine, terminal_request{where_->claim, job_, std::move(call)},
                               answer_slot(answered)});
  }

  std::shared_ptr<backstage> stage_;
  /// Empty for a client of the Unix socket, and for one whose own gateway watches its token.
  std::string token_;
  job_id job_;
  /// Absent if the job is not running.
  std::optional<attempt_located> where_;

  std::mutex mutex_;
  std::shared_ptr<net::websocket> socket_;
  terminal_relay relay_{random_terminal_number()};
  bool is_receiving_ = false;
  bool is_writing_ = false;
  bool is_closed_ = false;
};

/// Empty if nothing speaks against a terminal.
std::string bar_to_terminal(const conversation& talk, const classad::ad& job) {
  if (job.string(attr::owner) != talk.by().user) return "belongs to another user";
  const config::settings knobs = talk.stage()->configured().for_subsystem("SCHEDD");
  const classad::expr allowed = knobs.expression("SCHEDD_ENABLE_SSH_TO_JOB").value_or(true);
  if (classad::evaluate(allowed, job, nullptr, std::time(nullptr)).is_true()) return {};
  return "may have no terminal, by the server's SCHEDD_ENABLE_SSH_TO_JOB";
}

/// Whether the job runs is told on the socket, so that the answer to the upgrade does not change with time.
void upgrade_to_terminal(conversation& talk, job_id job) {
  ask_role(talk.stage(), {.name = names::server}, locate_attempt{talk.by(), job},
           [self = talk.shared_from_this(), job](const message& answer) {
             const auto* where = answer.get<attempt_located>();
             std::make_shared<terminal_session>(*self, job, where ? std::optional(*where) : std::nullopt)
                 ->begin(*self);
           });
}

}  // namespace

void open_terminal(conversation& talk) {
  const std::string named = text_parameter(talk.request(), "job");
  const job_id job = parse_one_job(named);
  with_own_job(talk, named, [job](conversation& resumed, const classad::ad& found) {
    if (const std::string bar = bar_to_terminal(resumed, found); !bar.empty())
      return resumed.reply(net::error_response(403, fmt::format("job {} {}", to_string(job), bar)));
    if (!resumed.call().wants_websocket)
      throw input_error("/v1/terminal is a WebSocket; the request must ask for the upgrade");
    upgrade_to_terminal(resumed, job);
  });
}

}  // namespace troupe::actors::gateway
