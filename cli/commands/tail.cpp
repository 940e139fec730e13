#include <fmt/format.h>

#include <thread>

#include "cli/client/destination.hpp"
#include "cli/client/job_selection.hpp"
#include "cli/client/reply.hpp"
#include "cli/command.hpp"
#include "cli/flags.hpp"
#include "cli/output/terminal.hpp"
#include "net/output_cursor.hpp"

namespace troupe::cli {

namespace {

struct tail_request {
  std::string job;
  std::int64_t most_bytes = 1024;
  bool follows = false;
  bool awaits_start = false;
  bool of_error = false;
  destination server;
};

tail_request read_tail_request(arguments words) {
  tail_request request;
  bool skips_output = false;
  flags line(
      "troupe tail [FLAG...] ID",
      "Prints the end of a job's standard output: from its machine while it runs, and afterwards from\n"
      "the file that came back.",
      "troupe tail -follow 12.0");
  line.on("f|ollow", "go on printing until the job has ended", request.follows)
      .on("m|axbytes N", "start N bytes from the end, not 1024",
          [&request](flag_reader& flag) { request.most_bytes = flag.integer(); })
      .on("a|uto-retry", "wait for the job to start", request.awaits_start)
      .on("stde|rr", "print standard error instead", request.of_error)
      .on("no|-stdout", "", skips_output);
  request.server.add_to(line);
  const std::vector<std::string> operands = line.with_common_flags().parse(words);
  if (operands.empty()) throw input_error("name a job, as in 12.0");
  if (operands.size() > 1)
    throw input_error(
        fmt::format("cannot tail {}: Troupe shows only standard output and error", operands[1]));
  if (skips_output && !request.of_error) throw input_error("-no-stdout leaves nothing to show; add -stderr");
  if (request.most_bytes < 1) throw input_error("-maxbytes must be at least 1");
  request.job = one_job_in(operands.front());
  return request;
}

int run_tail(arguments words) {
  const tail_request request = read_tail_request(words);
  client node = connect(config::settings::load(), request.server);
  net::output_cursor cursor(-request.most_bytes);
  // A job may write faster than this reads, so the end is the one that it first saw.
  std::optional<std::int64_t> first_size;
  for (;;) {
    const net::response answer = node.fetch({.path = fmt::format("/v1/jobs/{}/output", request.job),
                                             .query = {{"stream", request.of_error ? "error" : "output"},
                                                       {"offset", std::to_string(cursor.offset())}}});
    if (answer.status != 200) throw input_error(cause_of(answer));
    const net::output_place place = net::read_output_place(answer.headers);
    if (place.attempt == 0 && !place.has_ended && !request.follows) {
      if (!request.awaits_start)
        throw input_error(fmt::format("job {} has not started. -auto-retry waits for it", request.job));
      std::this_thread::sleep_for(std::chrono::milliseconds(250));
      continue;
    }
    if (cursor.starts_again(place)) {
      warn(fmt::format("job {} has started again", request.job));
      continue;
    }
    write_output(answer.body);
    cursor.advance(place, std::ssize(answer.body));
    if (!first_size) first_size = place.size;
    const std::int64_t end = place.offset + std::ssize(answer.body);
    if (!request.follows && end >= std::min(place.size, *first_size)) return 0;
    if (end < place.size) continue;
    if (place.has_ended) return 0;
    std::this_thread::sleep_for(cursor.pause());
  }
}

const registration tail_command({"tail", "condor_tail", "Print the end of a job's output", run_tail});

}  // namespace

}  // namespace troupe::cli
