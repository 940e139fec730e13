#include "actors/gateway/job_output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>

#include "actors/gateway/job_lookup.hpp"
#include "actors/gateway/json_object.hpp"
#include "actors/gateway/parameters.hpp"
#include "actors/gateway/replies.hpp"
#include "actors/gateway/spool_errands.hpp"
#include "actors/protocol/attempt_messages.hpp"
#include "actors/protocol/attributes.hpp"
#include "actors/protocol/peek_messages.hpp"
#include "runtime/submit/file_lists.hpp"
#include "runtime/submit/job_paths.hpp"

namespace troupe::actors::gateway {
namespace {

/// One request for output, and what is known of its job.
struct output_look {
  std::shared_ptr<conversation> talk;
  job_id job;
  bool error_stream = false;
  std::int64_t offset = 0;
  std::uint64_t most = 0;
  std::string owner = {};
  std::string_view state = {};
  std::int64_t attempt = 0;

  void reply(std::uint64_t start, std::uint64_t size, std::string bytes) const {
    net::response answer = bytes_reply(std::move(bytes));
    answer.headers.insert({{"Troupe-Offset", std::to_string(start)},
                           {"Troupe-Size", std::to_string(size)},
                           {"Troupe-State", std::string(state)},
                           {"Troupe-Attempt", std::to_string(attempt)}});
    talk->reply(std::move(answer));
  }

  void reply_nothing() const { reply(0, 0, {}); }

  /// Its files are on their way to or from the machine.
  void reply_between_places(const refusal& refused) const {
    if (refused.why == refusal::kind::not_found) return reply_nothing();
    talk->reply(refusal_reply(refused));
  }

  void find_machine() const {
    ask_role(talk->stage(), {.name = names::server}, locate_attempt{talk->by(), job},
             [*this](const message& answer) {
               if (const auto* where = answer.get<attempt_located>()) return peek(*where);
               const refusal& refused = *answer.get<refusal>();
               refused.why == refusal::kind::conflict ? reply_nothing() : reply_between_places(refused);
             });
  }

  /// To count from the end, it first asks for the size alone.
  void peek(const attempt_located& where) const {
    const peek_output question{where.claim, error_stream, offset < 0 ? 0 : static_cast<std::uint64_t>(offset),
                               offset < 0 ? 0 : most, job};
    ask_role(talk->stage(), where.machine, question, [*this, where](const message& answer) {
      if (const auto* refused = answer.get<refusal>()) return reply_between_places(*refused);
      auto* seen = answer.get<output_peeked>();
      if (seen == nullptr) return talk->reply(net::error_response(500, "the machine's answer is no output"));
      if (offset >= 0) return reply(seen->offset, seen->size, std::move(seen->bytes));
      output_look placed = *this;
      const auto size = static_cast<std::int64_t>(std::min<std::uint64_t>(seen->size, INT64_MAX));
      placed.offset = std::max<std::int64_t>(size + offset, 0);
      placed.peek(where);
    });
  }

  /// From the last of the paths that leads to a file.
  void read_returned(std::vector<std::string> paths) const {
    if (paths.empty()) return reply_nothing();
    const process::read_piece wanted{"", std::move(paths.back()), offset, most};
    paths.pop_back();
    send_errand(talk->stage(), owner, wanted, [*this, paths](process::file_reply& answer) {
      if (answer.failed.number == ENOENT) return read_returned(paths);
      if (answer.failed) return talk->reply(failure_reply(answer));
      talk->then(lane::quick, [*this, bytes = std::move(answer.part.bytes)](conversation& /*same*/) {
        auto piece = decode<process::piece_read>(bytes);
        reply(piece.offset, piece.size, std::move(piece.bytes));
      });
    });
  }

  void start(const classad::ad& found) {
    const classad::name& stream = error_stream ? attr::err : attr::out;
    std::vector<std::string> paths{submit::file_of(found, stream)};
    if (paths.front().empty()) {
      return talk->reply(net::error_response(
          409, fmt::format("job {} names no {} file", to_string(job), error_stream ? "error" : "output")));
    }
    constexpr std::array<std::string_view, 5> states{"waiting", "running", "ended", "ended", "waiting"};
    state = states.at(static_cast<std::size_t>(found.integer(attr::job_status).value_or(1) - 1));
    owner = found.string(attr::owner).value();
    attempt = found.integer(attr::num_job_starts).value_or(0);
    // A file of that name would be some earlier job's.
    if (attempt == 0) return reply_nothing();
    if (state == "running") return find_machine();
    for (const auto& remap : submit::parse_remaps(found.string(attr::transfer_output_remaps).value_or(""))) {
      if (remap.name == found.string(stream))
        paths.push_back(submit::path_from(found.string(attr::iwd).value_or("/"), remap.path));
    }
    read_returned(std::move(paths));
  }
};

}  // namespace

void get_output(conversation& talk) {
  const net::request& request = talk.request();
  const job_id wanted = parse_one_job(path_segment(request, 2));
  const std::string stream = text_parameter(request, "stream");
  if (!stream.empty()) require_known(stream, key_list{"output", "error"}, "stream");
  constexpr auto longest = static_cast<std::int64_t>(process::chunk_bytes);
  const output_look look{
      talk.shared_from_this(), wanted, iequals(stream, "error"),
      whole_parameter(request, "offset", 0, -INT64_MAX),
      static_cast<std::uint64_t>(std::min(whole_parameter(request, "length", longest), longest))};
  with_own_job(talk, path_segment(request, 2),
               [look](conversation& /*same*/, const classad::ad& job) { output_look(look).start(job); });
}

}  // namespace troupe::actors::gateway
