#include "actors/gateway/ad_listing.hpp"

#include <fmt/format.h>

#include <memory>
#include <vector>

#include "actors/gateway/replies.hpp"
#include "actors/protocol/listing_messages.hpp"
#include "runtime/classad/limits.hpp"
#include "runtime/classad/work.hpp"
#include "runtime/system/error.hpp"

namespace troupe::actors::gateway {
namespace {

constexpr std::size_t ads_in_a_page = 2000;

/// Empty for all.
projection attributes_read_by(const machine_query& query) {
  if (query.shown.empty()) return {};
  projection read = query.shown;
  if (!query.constraint) return read;
  const classad::name holder{"TroupeConstraint"};
  const classad::closure reach = classad::closure_of({{holder, *query.constraint}}, {&holder, 1});
  if (reach.open_ended) return {};
  read.insert(read.end(), reach.own.begin(), reach.own.end());
  read.insert(read.end(), reach.target.begin(), reach.target.end());
  return read;
}

class ad_pager : public std::enable_shared_from_this<ad_pager> {
public:
  ad_pager(std::string type, machine_query query)
      : query_(std::move(query)), next_{std::move(type), attributes_read_by(query_), ads_in_a_page} {}

  void fetch(conversation& talk) {
    talk.ask<ads_found>(talk.stage()->facts().collector, next_,
                        [self = shared_from_this()](conversation& resumed, ads_found& page) {
                          const lane where = lane_for(page.ads.size());
                          resumed.then(where, [self, page = std::move(page)](conversation& again) {
                            self->take(again, page.ads);
                          });
                        });
  }

private:
  static std::string node_of(const shared_ad& ad) { return ad->string(attr::troupe_node).value_or(""); }

  void take(conversation& talk, const std::vector<shared_ad>& ads) {
    // A collector of an older release knows no pages, and sends everything each time.
    const bool is_repeat =
        !ads.empty() && !next_.after_node.empty() && node_of(ads.front()) <= next_.after_node;
    if (!is_repeat) print(ads);
    if (is_repeat || ads.size() < next_.enough) return talk.reply({200, body()});
    next_.after_node = node_of(ads.back());
    fetch(talk);
  }

  void print(const std::vector<shared_ad>& ads) {
    std::string& text = printed_.emplace_back();
    const classad::work_allowance allowance(classad::max_evaluation_steps +
                                            classad::max_steps_for_an_ad * std::ssize(ads));
    for (const shared_ad& ad : ads) {
      if (query_.constraint && !classad::evaluate(*query_.constraint, *ad).is_true()) continue;
      text += std::exchange(separator_, ",\n");
      append_projected(text, *ad, query_.shown);
    }
    if (allowance.is_used_up())
      throw input_error(fmt::format("the constraint takes more than the limit of {} steps for each ad",
                                    classad::max_steps_for_an_ad));
    text.shrink_to_fit();
  }

  std::string body() {
    std::string whole = "{\"machines\":[";
    printed_.emplace_back("]}\n");
    std::size_t bytes = whole.size();
    for (const std::string& text : printed_) bytes += text.size();
    whole.reserve(bytes);
    for (const std::string& text : std::exchange(printed_, {})) whole += text;
    return whole;
  }

  machine_query query_;
  list_ads next_;
  /// A text for each page.
  std::vector<std::string> printed_;
  const char* separator_ = "";
};

}  // namespace

void reply_with_ads(conversation& talk, std::string type, machine_query query) {
  std::make_shared<ad_pager>(std::move(type), std::move(query))->fetch(talk);
}

const char* type_sought(const machine_query& query) {
  if (query.search.type == ad_type::machine) return "Machine";
  return query.search.type == ad_type::schedd ? "Scheduler" : "Submitter";
}

}  // namespace troupe::actors::gateway
