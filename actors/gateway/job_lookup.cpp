#include "actors/gateway/job_lookup.hpp"

#include <fmt/format.h>

#include "actors/gateway/requests.hpp"
#include "actors/protocol/attributes.hpp"

namespace troupe::actors::gateway {

namespace {

/// The queue first: a job that leaves it meanwhile is then found in history.
void seek_job(conversation& talk, const find_jobs& search, const job_step& next) {
  talk.ask<jobs_found>(names::server, search, [=](conversation& resumed, const jobs_found& page) {
    if (!page.jobs.empty()) return next(resumed, *page.jobs.front());
    if (!page.next && search.source == job_source::history)
      return resumed.reply(net::error_response(404, "there is no job " + id_text(search.ids.front())));
    find_jobs further = search;
    further.after = page.next;
    if (!page.next) further.source = job_source::history;
    seek_job(resumed, further, next);
  });
}

}  // namespace

void with_job(conversation& talk, id_pattern id, const job_step& next, bool whole_ad) {
  seek_job(talk, {.by = talk.by(), .ids = {id}, .limit = 1, .whole_ads = whole_ad}, next);
}

void with_own_job(conversation& talk, std::string_view id, const job_step& next) {
  const id_pattern wanted = parse_id(id);
  with_job(talk, wanted, [wanted, next](conversation& resumed, const classad::ad& job) {
    if (resumed.by().admin || job.string(attr::owner) == resumed.by().user) return next(resumed, job);
    resumed.reply(net::error_response(403, fmt::format("job {} belongs to another user", id_text(wanted))));
  });
}

}  // namespace troupe::actors::gateway
