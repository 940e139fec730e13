#include <fmt/format.h>

#include <deque>

#include "cli/client/job_selection.hpp"
#include "cli/client/queue_source.hpp"
#include "cli/command.hpp"
#include "cli/output/job_views.hpp"
#include "cli/output/output_choice.hpp"

namespace troupe::cli {

namespace {

/// History can be long, so its table does not wait for the last row.
constexpr std::size_t history_rows_ahead = 2'000;

struct history_request {
  destination where;
  job_selection jobs;
  output_choice output;
  /// Negative means none.
  std::int64_t limit = -1;
  std::int64_t scan_limit = -1;
  /// The search ends before the newest job, selected or not, of which one of these is true.
  std::vector<classad::expr> ends;
  bool forwards = false;
};

classad::expr read_since(const std::string& word) {
  if (!looks_like_id(word)) return parse_argument("-since", word);
  job_selection named;
  named.add_id(word);
  return named.as_expression();
}

classad::expr read_completed_since(const std::string& word) {
  const auto time = evaluate(parse_argument("-completedsince", word)).as_integer();
  if (!time) throw input_error(fmt::format("-completedsince needs seconds since 1970, not '{}'", word));
  // A removed job has no CompletionDate, or a zero, and must not end the search early.
  return classad::parse_expr(
      fmt::format("((CompletionDate ?: 0) > 0 ? CompletionDate : EnteredCurrentStatus) <= {}", *time));
}

history_request read_history_request(arguments words) {
  history_request request;
  flags line("troupe history [CLUSTER | CLUSTER.PROC | USER]... [FLAG]...",
             "Shows the jobs that have left the queue, newest first.",
             "troupe history -limit 10 -af:jh ExitCode RemoteWallClockTime");
  const auto limit = [&](flag_reader& reader) { request.limit = reader.integer(); };
  const auto usual = [](flag_reader&) {};
  request.jobs.add_to(line);
  line.on("lim|it N", "at most N jobs; also -match", limit).on("m|atch", "", limit);
  line.on("scan|limit N", "look at no more than the newest N jobs",
          [&](flag_reader& reader) { request.scan_limit = reader.integer(); });
  line.on("sinc|e ID|EXPR", "only jobs newer than the newest that fits",
          [&](flag_reader& reader) { request.ends.push_back(read_since(reader.value())); });
  line.on("com|pletedsince TIME", "only jobs that ended after TIME, in seconds since 1970",
          [&](flag_reader& reader) { request.ends.push_back(read_completed_since(reader.value())); });
  line.on("forw|ards", "oldest first", request.forwards).on("nob|ackwards", "", request.forwards);
  line.on("b|ackwards", "newest first", [&](flag_reader&) { request.forwards = false; });
  request.where.add_with_global_to(line);
  request.where.add_mirror_to(line);
  request.output.add_to(line);
  line.on("lo|cal", "", usual).on("sch|edd", "", usual).on("no-librarian", "", usual).with_common_flags();
  for (const char* spec : {"fi|le", "u|serlog", "sea|rch", "dir|ectory", "sta|rtd", "ep|ochs",
                           "tr|ansfer-history", "dae|mon", "ex|tract", "ty|pe"}) {
    line.refuse(spec, "Troupe keeps one history, of jobs, in its store");
  }
  line.ignore("stream|-results").ignore("diag|nostic");
  for (const auto& word : line.parse(words)) request.jobs.add(word);
  return request;
}

/// Visits the selected jobs, newest first.
void search_history(queue_source& source, const history_request& request, std::vector<std::string> projection,
                    const ad_visitor& visit) {
  if (request.ends.empty() && request.scan_limit < 0) {
    job_query query = request.jobs.query();
    query.projection = std::move(projection);
    if (request.limit >= 0 && !request.forwards) query.limit = request.limit;
    source.history(query, visit);
    return;
  }
  if (client* server = source.gateway(); server && !request.where.global && !request.jobs.ids.empty())
    server->turn_to(request.jobs.ids.front());
  // Jobs that are not selected can end the search too, so the last word on each is spoken here.
  const auto selected = request.jobs.as_expression();
  const auto ended = classad::any_of(request.ends);
  const auto relevant = either(selected, ended);
  job_query query;
  if (!projection.empty() && add_references(projection, relevant)) query.projection = std::move(projection);
  if (request.scan_limit >= 0) {
    query.limit = request.scan_limit;
  } else {
    query.constraint = fmt::format("(({}) ?: false) || ({})", to_string(ended), to_string(selected));
  }
  source.history(query, [&](const classad::ad& job) {
    return !evaluate(ended, job).is_true() && (!evaluate(selected, job).is_true() || visit(job));
  });
}

void print_history(queue_source& source, const history_request& request, const listing& shown,
                   listing_printer& printer) {
  const auto limit = request.limit < 0 ? SIZE_MAX : static_cast<std::size_t>(request.limit);
  std::size_t printed = 0;
  std::deque<classad::ad> oldest_first;
  search_history(source, request, shown.attributes(), [&](const classad::ad& job) {
    if (request.forwards) {
      oldest_first.push_front(job);
      if (oldest_first.size() > limit) oldest_first.pop_back();
      return true;
    }
    if (printed++ < limit) printer.add(job);
    return printed < limit;
  });
  for (const auto& job : oldest_first) printer.add(job);
}

int run_history(arguments words) {
  const history_request request = read_history_request(words);
  const auto settings = config::settings::load();
  if (request.output.is_custom()) {
    const auto shown = request.output.custom_listing(/*always_brackets=*/true);
    listing_printer printer(*shown);
    const bool is_complete = read_sources(settings, request.where, [&](queue_source& source) {
      print_history(source, request, *shown, printer);
    });
    printer.finish();
    return is_complete ? 0 : 1;
  }
  const bool is_complete = read_sources(settings, request.where, [&](queue_source& source) {
    const auto shown = request.output.table_of(history_view(), history_rows_ahead);
    listing_printer printer(*shown, request.where.global ? source.banner() : "");
    print_history(source, request, *shown, printer);
    printer.finish();
  });
  return is_complete ? 0 : 1;
}

const registration history_command({"history", "condor_history", "Show jobs that have ended", run_history});

}  // namespace

}  // namespace troupe::cli
