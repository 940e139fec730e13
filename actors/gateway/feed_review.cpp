#include "actors/gateway/feed_review.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "actors/gateway/activity.hpp"
#include "actors/gateway/parameters.hpp"
#include "actors/gateway/replies.hpp"
#include "actors/gateway/requests.hpp"

namespace troupe::actors::gateway {
namespace {

/// Bounds what one request costs.
constexpr std::uint64_t most_events_reviewed = 300'000;
constexpr std::uint64_t events_in_a_review_page = 10'000;

/// The events after `after`, up to `last`.
struct feed_stretch {
  std::uint64_t after = 0;
  std::uint64_t last = 0;
};

using stretch_step = std::function<void(conversation&, feed_stretch)>;

/// Bisects `doubt`, and goes on with the events from `time` up to `last`.
void skip_to_time(conversation& talk, feed_stretch doubt, std::uint64_t last, std::int64_t time,
                  const stretch_step& next) {
  if (doubt.after >= doubt.last) return next(talk, {std::min(doubt.after, last), last});
  const std::uint64_t middle = doubt.after + (doubt.last - doubt.after) / 2;
  talk.ask<feed_page>(names::server, read_feed{middle, 1}, [=](conversation& resumed, const feed_page& page) {
    const bool too_early = page.events.empty() || page.events.front().time < time;
    skip_to_time(resumed,
                 too_early ? feed_stretch{middle + 1, doubt.last} : feed_stretch{doubt.after, middle}, last,
                 time, next);
  });
}

/// Shows `visit` what the feed keeps of the stretch, until it returns false, and goes on with the rest.
void review(conversation& talk, feed_stretch rest, const std::function<bool(const feed_event&)>& visit,
            const stretch_step& next) {
  if (rest.after >= rest.last) return next(talk, rest);
  const read_feed query{rest.after, std::min(events_in_a_review_page, rest.last - rest.after)};
  talk.ask<feed_page>(names::server, query, [=](conversation& asked, feed_page& page) {
    const lane where = lane_for(page.events.size());
    asked.then(where, [=, page = std::move(page)](conversation& resumed) {
      if (const auto stop = std::ranges::find_if_not(page.events, visit); stop != page.events.end())
        return next(resumed, {stop->seq, rest.last});
      review(resumed, {page.behind ? *page.behind - 1 : page.position, rest.last}, visit, next);
    });
  });
}

std::string activity_json(const std::vector<activity_point>& points, std::int64_t start, std::int64_t step,
                          std::int64_t known_since) {
  std::vector<std::string> rows;
  std::int64_t time = start;
  for (const activity_point& each : points) {
    if (time + step > known_since) {
      rows.push_back(fmt::format(R"({{"time":{},"idle":{},"running":{},"held":{},"finished":{}}})", time,
                                 each.idle, each.running, each.held, each.finished));
    }
    time += step;
  }
  return fmt::format("[{}]", fmt::join(rows, ","));
}

void reply_activity(conversation& talk, const queue_summary& summary, std::int64_t step) {
  constexpr std::int64_t steps = 120;
  const std::int64_t now = std::time(nullptr);
  const std::int64_t start = (now / step - (steps - 1)) * step;
  const std::uint64_t newest = summary.newest_seq;
  const feed_stretch affordable{newest - std::min(newest, most_events_reviewed), newest};
  skip_to_time(talk, affordable, newest, start, [=](conversation& placed, feed_stretch wanted) {
    const auto past = std::make_shared<activity>(start, step, steps);
    const auto known_since = std::make_shared<std::int64_t>(start);
    const bool is_cut_short = affordable.after > 0 && wanted.after == affordable.after;
    const auto visit = [=](const feed_event& event) {
      if (is_cut_short && event.seq == wanted.after + 1) *known_since = std::min(event.time, now);
      past->add(event);
      return true;
    };
    review(placed, wanted, visit, [=](conversation& resumed, feed_stretch) {
      resumed.reply({200, fmt::format("{{\"now\":{},\"seq\":{},\"points\":{}}}\n", now, newest,
                                      activity_json(past->points(summary.all), start, step, *known_since))});
    });
  });
}

void reply_timeline(conversation& talk, job_id job, feed_stretch wanted) {
  const auto texts = std::make_shared<std::vector<std::string>>();
  const auto has_ended = std::make_shared<bool>(false);
  const auto visit = [=](const feed_event& event) {
    if (event.job != job) return true;
    texts->push_back(event_text(event));
    *has_ended = event.kind == event_kind::terminated || event.kind == event_kind::removed;
    return !*has_ended;
  };
  const feed_stretch affordable{wanted.after, std::min(wanted.last, wanted.after + most_events_reviewed)};
  review(talk, affordable, visit, [=](conversation& resumed, feed_stretch rest) {
    resumed.reply({200, fmt::format("{{\"events\":[{}],\"seq\":{},\"more\":{}}}\n", fmt::join(*texts, ","),
                                    rest.after, !*has_ended && rest.after < wanted.last)});
  });
}

}  // namespace

void get_activity(conversation& talk) {
  const std::int64_t step = whole_parameter(talk.request(), "step", 5, 1, 3600);
  talk.ask<queue_summary>(names::server, summarize_queue{talk.by()},
                          [step](conversation& resumed, const queue_summary& summary) {
                            reply_activity(resumed, summary, step);
                          });
}

void get_timeline(conversation& talk) {
  const job_id job = parse_one_job(path_segment(talk.request(), 2));
  const std::int64_t since = whole_parameter(talk.request(), "since", 0);
  const auto after = static_cast<std::uint64_t>(whole_parameter(talk.request(), "after", 0));
  talk.ask<feed_page>(names::server, read_feed{}, [=](conversation& asked, const feed_page& now) {
    skip_to_time(asked, {after, now.position}, now.position, since,
                 [job](conversation& placed, feed_stretch wanted) { reply_timeline(placed, job, wanted); });
  });
}

}  // namespace troupe::actors::gateway
