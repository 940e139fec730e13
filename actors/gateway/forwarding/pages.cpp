#include "actors/gateway/forwarding/pages.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "actors/protocol/attributes.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::actors::gateway {
namespace {

constexpr char place_mark = '~';

std::uint64_t queue_cursor_at(job_id id) {
  return static_cast<std::uint64_t>(id.cluster) << 32 | static_cast<std::uint32_t>(id.proc);
}

}  // namespace

job_id id_of_job(const classad::ad& job) {
  return {static_cast<int>(job.integer(attr::cluster_id).value_or(0)),
          static_cast<int>(job.integer(attr::proc_id).value_or(0))};
}

std::optional<std::string> destination_of(const classad::ad& job) {
  static const classad::name moving_to{"MovingTo"};
  return job.string(moving_to);
}

void queue_merger::add_round(const std::vector<server_page>& pages) {
  ++rounds_;
  found_more_ = false;
  for (const server_page& page : pages) {
    seen_.note(page);
    has_shared_ = has_shared_ || !page.shared.empty();
    if (page.next) next = std::min(*page.next, next.value_or(*page.next));
  }
  for (const server_page& page : pages) {
    for (const classad::ad& job : page.jobs) {
      const job_id id = id_of_job(job);
      if (next && queue_cursor_at(id) > *next) break;
      const auto [known, is_new] = jobs.try_emplace(id, located_job{job, page.from});
      found_more_ = found_more_ || is_new;
      if (!is_new && (!destination_of(job) || destination_of(known->second.ad)))
        known->second = {job, page.from};
    }
  }
  while (!jobs.empty() && next && queue_cursor_at(jobs.rbegin()->first) > *next)
    jobs.erase(std::prev(jobs.end()));
  if (jobs.size() <= limit_) return;
  while (jobs.size() > limit_) jobs.erase(std::prev(jobs.end()));
  next = queue_cursor_at(jobs.rbegin()->first);
}

bool queue_merger::needs_round() const {
  constexpr int least_rounds = 3;
  constexpr int most_rounds = 6;
  if (!has_shared_ || seen_.open().empty()) return false;
  return rounds_ < least_rounds || (found_more_ && rounds_ < most_rounds);
}

std::vector<std::size_t> newest_shares(const std::vector<server_page>& pages, std::size_t limit) {
  std::vector<std::size_t> shares(pages.size());
  const auto time_of_next = [&](std::size_t page) {
    return pages[page].jobs[shares[page]].integer(attr::entered_current_status).value_or(0);
  };
  for (; limit > 0; --limit) {
    std::optional<std::size_t> newest;
    for (std::size_t i = 0; i < pages.size(); ++i) {
      if (shares[i] < pages[i].jobs.size()) {
        if (!newest || time_of_next(i) > time_of_next(*newest)) newest = i;
      } else if (pages[i].next) {
        return shares;
      }
    }
    if (!newest) break;
    ++shares[*newest];
  }
  return shares;
}

std::string cursor_text(const history_places& places) {
  std::string text;
  for (const auto& [node, position] : places)
    text += position ? fmt::format("{}{}.{}", place_mark, node, *position) : place_mark + node;
  return text;
}

std::optional<history_places> read_places(std::string_view cursor) {
  if (!cursor.starts_with(place_mark)) return std::nullopt;
  history_places places;
  for (const std::string& place : split_list(cursor, {&place_mark, 1})) {
    const auto dot = place.find('.');
    std::optional<std::uint64_t>& position = places[place.substr(0, dot)];
    if (dot == std::string::npos) continue;
    const std::int64_t number = to_integer(std::string_view(place).substr(dot + 1)).value_or(-1);
    if (number < 0) throw input_error(R"("after" must be a page's "next")");
    position = static_cast<std::uint64_t>(number);
  }
  return places;
}

void id_tally::note(const server_page& page) {
  for (const classad::ad& job : page.jobs) {
    const job_id id = id_of_job(job);
    if (!page.shared.contains(id.cluster)) {
      whole_.insert(id.cluster);
    } else if (!destination_of(job)) {
      seen_cluster& seen = shared_[id.cluster];
      seen.submitted = job.integer(attr::total_submit_procs).value_or(0);
      seen.procs.insert(id.proc);
    }
  }
  std::erase_if(open_, [this](const id_pattern& id) {
    if (is_whole(id.cluster)) return true;
    const auto found = shared_.find(id.cluster);
    if (found == shared_.end()) return false;
    const auto& [submitted, procs] = found->second;
    return std::ssize(procs) == submitted || (id.proc && procs.contains(*id.proc));
  });
}

}  // namespace troupe::actors::gateway
