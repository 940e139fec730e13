#include <fmt/format.h>

#include <ctime>
#include <set>
#include <tuple>

#include "cli/client/job_selection.hpp"
#include "cli/client/queue_source.hpp"
#include "cli/command.hpp"
#include "cli/dag/workflow_view.hpp"
#include "cli/explanation.hpp"
#include "cli/output/batches.hpp"
#include "cli/output/job_views.hpp"
#include "cli/output/output_choice.hpp"
#include "cli/output/terminal.hpp"
#include "cli/output/times.hpp"
#include "runtime/system/text.hpp"

namespace troupe::cli {

namespace {

struct queue_request {
  destination where;
  job_selection jobs;
  output_choice output;
  std::optional<std::int64_t> limit;
  std::optional<bool> by_batch;
  std::optional<job_status> only_status;
  run_time time_shown = run_time::current_run;
  bool all_users = false;
  bool only_totals = false;
  bool analyzes = false;
  bool by_workflow = false;

  bool is_for_programs() const { return output.is_custom() && !only_totals; }
  bool selects_whole_clusters() const {
    return jobs.clauses.empty() && !limit && std::ranges::none_of(jobs.ids, names_one_job);
  }
};

void restrict_to_status(queue_request& request, job_status status) {
  if (request.only_status.value_or(status) != status) {
    throw input_error("-run, -idle and -hold exclude each other");
  }
  request.only_status = status;
  request.jobs.clauses.push_back(
      classad::parse_expr(fmt::format("JobStatus == {}", static_cast<int>(status))));
}

/// `-hold:CODE` and `-hold:CODE/SUBCODE` narrow it further.
void restrict_to_held(queue_request& request, std::string_view codes) {
  restrict_to_status(request, job_status::held);
  const auto parts = split_list(codes, "/");
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const auto number = to_integer(parts[i]);
    if (!number || i > 1) throw input_error(fmt::format("-hold:{} is not CODE or CODE/SUBCODE", codes));
    request.jobs.clauses.push_back(classad::parse_expr(
        fmt::format("{} == {}", i == 0 ? "HoldReasonCode" : "HoldReasonSubCode", *number)));
  }
}

void restrict_to_submitter(queue_request& request, std::string_view submitter) {
  const auto name = submitter.substr(0, submitter.find('@'));
  request.jobs.clauses.push_back(either(equals_text("Owner", name), equals_text("AccountingGroup", name)));
  request.all_users = true;
}

void add_unsupported_queue_flags(flags& line) {
  for (const char* spec : {"rev|erse-analyze", "unmat|chable", "ma|chine", "mc|onstraint", "slotc|onstraint",
                           "sl|otads", "userp|rios", "nouserp|rios"}) {
    line.refuse(spec, "Troupe analyzes jobs against the live pool only; use -better-analyze");
  }
  for (const char* spec :
       {"io", "gr|id", "fact|ory", "jobse|t", "au|tocluster", "gro|up-by", "hold-c|odes"}) {
    line.refuse(spec, "Troupe has no such view; use -af");
  }
  for (const char* spec : {"joba|ds", "u|serlog", "ad|dress", "sched|d-constraint", "dry|-run"}) {
    line.refuse(spec, "Troupe reads the pool's servers, which -name and -global select");
  }
  line.ignore("e|xpert").ignore("verb|ose").ignore("prof|ile").ignore("dir|ect SOURCE");
}

queue_request read_queue_request(arguments words) {
  queue_request request;
  flags line("troupe q [CLUSTER | CLUSTER.PROC | USER]... [FLAG]...",
             "Shows the jobs in the queue: your own, a line for each batch, unless you ask for others.",
             "troupe q -nobatch -constraint 'RequestCpus > 1'");
  const auto batch = [&](bool wanted) { return [&, wanted](flag_reader&) { request.by_batch = wanted; }; };
  const auto only = [&](job_status kept) {
    return [&, kept](flag_reader&) { restrict_to_status(request, kept); };
  };
  const auto time = [&](run_time shown) { return [&, shown](flag_reader&) { request.time_shown = shown; }; };
  const auto held = [&](flag_reader& reader) { restrict_to_held(request, reader.modifiers()); };
  const auto usual = [](flag_reader&) {};
  line.on("al|lusers", "every user's jobs; also -all", request.all_users);
  line.on("al|l-users", "", request.all_users);
  line.on("s|ubmitter USER", "this submitter's jobs",
          [&](flag_reader& reader) { restrict_to_submitter(request, reader.value()); });
  request.jobs.add_to(line);
  line.on("ho|ld", "held jobs, with the reasons", held).on("hel|d", "", held);
  line.on("r|un", "running jobs, with their slots", only(job_status::running));
  line.on("id|le", "idle jobs, with their requests", only(job_status::idle));
  line.on("lim|it N", "at most N jobs", [&](flag_reader& reader) { request.limit = reader.integer(); });
  line.on("ba|tch", "a line for each batch", batch(true)).on("pro|gress", "", batch(true));
  line.on("da|g", "a line for each job, with a workflow's nodes below it", request.by_workflow);
  line.on("nob|atch", "a line for each job", batch(false));
  const auto analyze = [&](flag_reader& reader) {
    if (!reader.modifiers().empty())
      warn(fmt::format(":{} changes nothing in an analysis", reader.modifiers()));
    request.analyzes = true;
  };
  line.on("an|alyze", "why the jobs wait; also -better-analyze", analyze).on("an|alyse", "", analyze);
  line.on("be|tter-analyze", "", analyze).on("be|tter-analyse", "", analyze);
  line.on("tot|als", "only the totals", request.only_totals);
  line.on("cp|utime", "show CPU time", time(run_time::cpu));
  line.on("cum|ulative-time", "show the time of all runs", time(run_time::all_runs));
  line.on("cur|rentrun", "", time(run_time::current_run));
  line.on("st|ream-results", "", usual);
  request.where.add_with_global_to(line);
  request.where.add_mirror_to(line);
  request.output.add_to(line);
  line.with_common_flags();
  add_unsupported_queue_flags(line);
  for (const auto& word : line.parse(words)) request.jobs.add(word);
  if (request.limit.value_or(0) < 0) request.limit.reset();
  return request;
}

std::unique_ptr<listing> queue_table(const queue_request& request, bool batches_by_default,
                                     std::int64_t now) {
  if (request.by_batch.value_or(batches_by_default && !request.only_status &&
                                !request.output.extends_table())) {
    if (request.output.extends_table()) throw input_error("-aaf cannot go with -batch");
    return batch_listing(request.selects_whole_clusters());
  }
  if (request.only_status == job_status::held) return request.output.table_of(held_view());
  if (request.only_status == job_status::idle) return request.output.table_of(idle_view());
  const auto view_of = request.only_status == job_status::running ? running_view : queue_view;
  return request.output.table_of(view_of(request.time_shown, now));
}

/// Lists one source after another.
class queue_lister {
public:
  queue_lister(const queue_request& request, const config::settings& settings)
      : request_(request),
        batches_by_default_(settings.boolean("CONDOR_Q_DASH_BATCH_IS_DEFAULT")),
        mine_by_default_(settings.boolean("CONDOR_Q_ONLY_MY_JOBS")),
        shown_(make_listing()),
        for_programs_(*shown_) {}

  void list(queue_source& source) {
    job_query query = request_.jobs.query();
    query.limit = request_.limit;
    query.projection = shown_->attributes();
    const bool only_mine =
        !request_.all_users && !request_.jobs.names_jobs() && mine_by_default_ && source.user() != "root";
    if (only_mine) query.owners = {source.user()};
    if (request_.by_workflow) widen_to_nodes(query, source);
    if (request_.analyzes) {
      explain_queue(*source.gateway(), query);
    } else if (request_.is_for_programs()) {
      visit_jobs(source, query, for_programs_);
    } else {
      print_table(source, query, only_mine);
    }
  }

  void finish(bool is_complete) {
    if (request_.is_for_programs()) return for_programs_.finish();
    if (is_complete && !has_printed_ && !request_.analyzes) write_output("All queues are empty\n");
  }

private:
  std::unique_ptr<listing> make_listing() const {
    if (request_.only_totals) return field_listing({}, {}, false);
    if (request_.is_for_programs()) return request_.output.custom_listing();
    if (!request_.by_workflow || request_.by_batch == true)
      return queue_table(request_, batches_by_default_, now_);
    return workflow_listing(queue_table(request_, false, now_));
  }

  /// Returns the counts of the jobs shown, which are right if the query reads JobStatus.
  job_counts visit_jobs(queue_source& source, job_query query, listing_printer& printer) {
    static const classad::name server_time{"ServerTime"}, cluster_id{"ClusterId"}, proc_id{"ProcId"};
    // Scripts subtract dates from ServerTime.
    const bool reads_time = std::ranges::any_of(
        query.projection, [&](const std::string& name) { return iequals(name, server_time.text()); });
    const bool may_repeat = request_.where.global && !request_.where.mirror;
    if (may_repeat && !query.projection.empty())
      add_references(query.projection, classad::parse_expr("{ClusterId, ProcId, QDate}"));
    job_counts counts;
    source.queue(query, [&](classad::ad job) {
      // A job that is moving may be at two servers.
      if (may_repeat &&
          !seen_.emplace(job.integer(cluster_id), job.integer(proc_id), job.integer("QDate")).second)
        return true;
      if (reads_time) job.set(server_time, now_);
      count_job(counts, job);
      printer.add(job);
      return true;
    });
    return counts;
  }

  void print_table(queue_source& source, job_query query, bool only_mine) {
    if (!query.projection.empty()) add_references(query.projection, classad::reference_to("JobStatus"));
    const auto table = make_listing();
    listing_printer printer(*table, source.banner());
    const job_counts counts = visit_jobs(source, std::move(query), printer);
    if (request_.where.global && counts.total() == 0 && !request_.only_totals) return;
    has_printed_ = true;
    printer.finish();
    if (!request_.only_totals && request_.only_status.value_or(job_status::held) != job_status::held) return;
    const queue_totals totals = source.totals();
    write_output(fmt::format("{}{}{}{}\n", request_.only_totals ? "" : "\n", totals_line("query", counts),
                             only_mine ? totals_line(source.user(), totals.mine) : "",
                             totals_line("all users", totals.all)));
  }

  using maybe_number = std::optional<std::int64_t>;

  const queue_request& request_;
  const std::int64_t now_ = std::time(nullptr);
  bool batches_by_default_;
  bool mine_by_default_;
  std::unique_ptr<listing> shown_;
  /// One for all sources, so that JSON and XML stay one document.
  listing_printer for_programs_;
  std::set<std::tuple<maybe_number, maybe_number, maybe_number>> seen_;
  bool has_printed_ = false;
};

int run_q(arguments words) {
  const queue_request request = read_queue_request(words);
  if (request.analyzes && (request.output.is_custom() || request.only_totals))
    throw input_error("-analyze has a format of its own");
  if (request.analyzes && request.where.mirror)
    throw input_error("-analyze needs the live pool, not the mirror");
  const auto settings = config::settings::load();
  queue_lister lister(request, settings);
  const auto list = [&](queue_source& source) { lister.list(source); };
  bool is_complete = read_sources(settings, request.where, list);
  // A job that moved under the listing may have been at no server when it was asked. Its id finds it.
  const bool may_have_missed = request.where.global && !request.where.mirror && !request.jobs.ids.empty() &&
                               !request.limit && !request.only_totals && !request.analyzes;
  if (is_complete && may_have_missed) is_complete = read_sources(settings, {"", request.where.pool}, list);
  lister.finish(is_complete);
  return is_complete ? 0 : 1;
}

const registration q_command({"q", "condor_q", "Show the queue", run_q});

}  // namespace

}  // namespace troupe::cli
