#include "tests/kit/pool.hpp"

#include <fmt/format.h>

#include "runtime/eventlog/reader.hpp"
#include "runtime/submit/submission.hpp"
#include "runtime/system/text.hpp"

namespace troupe::testing {

using namespace actors;

namespace {

id_pattern pattern_in(std::string_view id) {
  const std::vector<std::string> parts = split_list(id, ".");
  id_pattern pattern{std::stoi(parts.at(0))};
  if (parts.size() > 1) pattern.proc = std::stoi(parts[1]);
  return pattern;
}

void append_word(std::string& words, std::string_view word) {
  words.append(words.empty() ? "" : " ").append(word);
}

}  // namespace

const message& pool::await_answer(std::uint64_t ticket) {
  if (!run_until([&] { return answer(ticket) != nullptr; }, 1h))
    throw std::runtime_error("no answer came within an hour");
  if (const auto* refusing = answer(ticket)->get<refusal>()) throw refused(*refusing);
  return *answer(ticket);
}

submit_jobs pool::expand(std::string_view description) {
  const submit::submit_file file{
      .bytes = std::string(description), .name = "job.sub", .preset = {{"executable", "/bin/true"}}};
  const auto reserve = [&] { return call<cluster_reserved>(reserve_cluster{user}).cluster; };
  submit::submission expanded = submit::expand(file, {user.user, "/", unix_time(), reserve}, settings);
  submit_jobs request{
      .by = user, .cluster_ad = std::move(expanded.cluster_ad), .jobs = std::move(expanded.jobs)};
  if (expanded.cluster) request.reserved_cluster = static_cast<int>(*expanded.cluster);
  return request;
}

int pool::submit(std::string_view description) {
  return call<jobs_submitted>(expand(description)).cluster;
}

change_count pool::edit(std::string_view jobs, const classad::name& attribute, std::string_view expression) {
  return act(job_action::edit, jobs, {{attribute, classad::parse_expr(expression)}});
}

change_count pool::act(job_action action, std::string_view jobs, classad::ad attributes) {
  change_jobs command{.by = user, .action = action, .select = {{}}, .attributes = std::move(attributes)};
  if (jobs != "all") command.select[0].id = pattern_in(jobs);
  return call<jobs_changed>(std::move(command)).results.at(0);
}

std::vector<classad::ad> pool::list(job_source source, find_jobs query) {
  std::vector<classad::ad> ads;
  query.by = user;
  query.source = source;
  query.whole_ads = true;
  do {
    const auto page = call<jobs_found>(query);
    for (const shared_ad& ad : page.jobs) ads.push_back(*ad);
    query.after = page.next;
  } while (query.after);
  return ads;
}

std::vector<classad::ad> pool::slots() {
  std::vector<classad::ad> ads;
  for (const shared_ad& ad : call<ads_found>(find_ads{}, names::collector).ads) ads.push_back(*ad);
  return ads;
}

classad::ad pool::job(std::string_view id) {
  for (const job_source source : {job_source::queue, job_source::history}) {
    if (const auto found = list(source, {.ids = {pattern_in(id)}}); !found.empty()) return found.front();
  }
  throw std::runtime_error(fmt::format("job {} is in neither the queue nor history", id));
}

std::string pool::states() {
  std::string letters;
  for (const classad::ad& ad : queue())
    letters += std::string_view("?IRXCH").at(ad.integer("JobStatus").value());
  return letters;
}

std::string pool::events(std::string_view id, const std::string& log) const {
  const id_pattern wanted = pattern_in(id);
  eventlog::reader events(log);
  events.feed(host.file(log));
  std::string codes;
  while (const auto event = events.next()) {
    if (event->job.cluster == wanted.cluster && event->job.proc == wanted.proc)
      append_word(codes, fmt::format("{:03}", event->code));
  }
  return codes;
}

std::string pool::feed(std::string_view id) {
  std::string kinds;
  const std::uint64_t newest = call<queue_summary>(summarize_queue{user}).newest_seq;
  for (std::uint64_t after = 0; after < newest;) {
    const auto page = call<feed_page>(read_feed{after});
    after = page.behind ? *page.behind - 1 : page.position;
    for (const feed_event& event : page.events) {
      if (to_string(event.job) == id) append_word(kinds, to_string(event.kind));
    }
  }
  return kinds;
}

void pool::drain() {
  const time_point deadline = now() + 24h;
  for (duration wait = 1s; call<queue_summary>(summarize_queue{user}).all.sum() > 0; wait += wait / 4) {
    if (now() > deadline) throw std::runtime_error("after a day the queue still holds " + states());
    settle();
    if (call<queue_summary>(summarize_queue{user}).all.sum() > 0) pass(wait);
  }
  settle();
}

}  // namespace troupe::testing
