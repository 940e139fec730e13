#include "actors/gateway/forwarding/pool_listing.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "actors/gateway/forwarding/pool_search.hpp"
#include "actors/protocol/attributes.hpp"

namespace troupe::actors::gateway {
namespace {

/// Whole ads weigh kilobytes each, and a page must fit a link's frame.
constexpr std::size_t most_whole_ads_over_a_link = 2000;

pool_query pool_query_of(const job_query& query) {
  const find_jobs& search = query.search;
  pool_query shared{search.ids, search.limit};
  if (query.shown.empty()) {
    shared.projection.clear();
    shared.limit = std::min(shared.limit, most_whole_ads_over_a_link);
  }
  for (const classad::name& each : query.shown) shared.projection += ',' + each.text();
  if (search.constraint) shared.constraint = to_string(*search.constraint);
  shared.owners = fmt::to_string(fmt::join(search.owners, ","));
  return shared;
}

void reply_merged(conversation& talk, const shared_canvass& asked, const job_query& query, merged_page page) {
  excuse_missing(talk, asked, query.search.ids,
                 [asked, shown = query.shown, page = std::move(page)](conversation& self) {
                   const bool has_nothing = page.jobs.empty() && !page.next;
                   self.reply(has_nothing && !asked->missing.empty()
                                  ? missing_reply(asked->missing)
                                  : page_reply(page, shown, asked->missing));
                 });
}

void list_queues(conversation& talk, const shared_canvass& asked, const job_query& query) {
  gather_queue(talk, asked, pool_query_of(query), query.search.after,
               [asked, query](conversation& self, const queue_merger& merged) {
                 merged_page page;
                 for (const auto& [id, job] : merged.jobs) page.jobs.push_back(job.ad);
                 if (merged.next) page.next = std::to_string(*merged.next);
                 reply_merged(self, asked, query, std::move(page));
               });
}

/// One page of the pool's history in the making. Only a server knows the position of a job in its history, so
/// one whose page is cut short is asked again, for just the part that is kept.
struct history_merge {
  shared_canvass asked;
  job_query query;
  history_places places;
  merged_page kept = {};
  /// By node.
  std::map<std::string, std::size_t> to_cut = {};

  void keep(const server_page& page) {
    kept.jobs.insert(kept.jobs.end(), page.jobs.begin(), page.jobs.end());
    if (page.next) {
      places[page.from.node] = page.next;
    } else {
      places.erase(page.from.node);
    }
  }
};

void finish_history(conversation& talk, const std::shared_ptr<history_merge>& merge) {
  if (!merge->to_cut.empty()) {
    const auto cut = merge->to_cut.extract(merge->to_cut.begin());
    pool_query shorter = pool_query_of(merge->query);
    shorter.limit = cut.mapped();
    return read_pages(talk, merge->asked, job_source::history, shorter, {*merge->places.find(cut.key())},
                      [merge](conversation& self, const std::vector<server_page>& pages) {
                        for (const server_page& page : pages) merge->keep(page);
                        finish_history(self, merge);
                      });
  }
  std::erase_if(merge->places, [&](const auto& place) {
    return std::ranges::count(merge->asked->servers, place.first, &pool_server::node) == 0;
  });
  std::ranges::stable_sort(merge->kept.jobs, std::greater(), [](const classad::ad& job) {
    return job.integer(attr::entered_current_status).value_or(0);
  });
  if (!merge->places.empty()) merge->kept.next = cursor_text(merge->places);
  reply_merged(talk, merge->asked, merge->query, std::move(merge->kept));
}

void list_histories(conversation& talk, const shared_canvass& asked, const job_query& query,
                    const history_places& places) {
  const auto merge = std::make_shared<history_merge>(history_merge{asked, query, places});
  const pool_query shared = pool_query_of(query);
  read_pages(talk, asked, job_source::history, shared, places,
             [merge, limit = shared.limit](conversation& self, const std::vector<server_page>& pages) {
               const std::vector<std::size_t> shares = newest_shares(pages, limit);
               for (std::size_t i = 0; i < pages.size(); ++i) {
                 if (shares[i] == pages[i].jobs.size()) {
                   merge->keep(pages[i]);
                 } else if (shares[i] > 0) {
                   merge->to_cut[pages[i].from.node] = shares[i];
                 }
               }
               finish_history(self, merge);
             });
}

void list_pool(conversation& talk, const job_query& query, const std::optional<history_places>& places) {
  start_canvass(talk, [query, places](conversation& self, const shared_canvass& asked) {
    if (query.search.source == job_source::queue) return list_queues(self, asked, query);
    list_histories(self, asked, query, places.value_or(same_place(*asked)));
  });
}

void reply_own(conversation& talk, const job_query& query, jobs_found page) {
  if (!asks_for_own_jobs(talk)) page.shared_clusters.clear();
  const lane where = lane_for(page.jobs.size());
  talk.then(where, [shown = query.shown, page = std::move(page)](conversation& self) {
    self.reply(page_reply(page, shown));
  });
}

}  // namespace

void list_jobs(conversation& talk, job_source source) {
  net::query_map parameters = talk.request().query;
  const auto places = source == job_source::history ? read_places(parameters["after"]) : std::nullopt;
  if (places) parameters.erase("after");
  job_query query = read_job_query(parameters, source);
  query.search.by = talk.by();
  for (std::string& owner : query.search.owners) owner = talk.stage()->rules().owner_named(owner);
  if (places && !query.search.ids.empty()) return list_pool(talk, query, places);
  if (places) read_position(talk.request().query);  // Refuses the cursor, which is of another search.
  if (talk.vouched() && query.shown.empty())
    query.search.limit = std::min(query.search.limit, most_whole_ads_over_a_link);

  const bool goes_on_here = source == job_source::history && query.search.after;
  const bool may_be_elsewhere = !query.search.ids.empty() && !goes_on_here && follows_ids(talk);
  talk.ask<jobs_found>(
      names::server, query.search, [query, may_be_elsewhere](conversation& self, jobs_found& found) {
        if (!may_be_elsewhere) return reply_own(self, query, std::move(found));
        server_page own{
            own_server(self), {}, found.next, {found.shared_clusters.begin(), found.shared_clusters.end()}};
        for (const auto& job : found.jobs) own.jobs.push_back(*job);
        check_all_here(self, query.search.ids, own, [query, found](conversation& checked, bool is_all) {
          if (is_all) return reply_own(checked, query, found);
          list_pool(checked, query, std::nullopt);
        });
      });
}

}  // namespace troupe::actors::gateway
