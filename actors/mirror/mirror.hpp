#pragma once

#include <memory>
#include <optional>

#include "actors/mirror/row_watch.hpp"
#include "actors/protocol/actor.hpp"
#include "actors/protocol/gateway_messages.hpp"
#include "actors/protocol/mirror_messages.hpp"
#include "actors/protocol/mirror_pages.hpp"
#include "store/mirror/database.hpp"

namespace troupe::actors::mirror {

/// Carries pages from the server's store to the database, one at a time. The store is the only backlog, so a
/// slow or dead database costs the server neither time nor memory.
class mirror : public actor {
public:
  /// After a change it waits for a lull, so that it competes with no command, but not for ever.
  static constexpr std::chrono::milliseconds lull{100};
  static constexpr std::chrono::seconds longest_gathering{1};
  /// How often it shows that it is alive, and looks at the rows that change without events.
  static constexpr std::chrono::seconds beat{5};
  static constexpr std::chrono::milliseconds first_retry{250};
  static constexpr std::chrono::seconds longest_retry{8};

  mirror(std::unique_ptr<store::mirror_database> database, std::string server, address collector)
      : database_(std::move(database)), server_(std::move(server)), collector_(std::move(collector)) {}

  void wake() override;

private:
  struct opened {
    std::string fault;
    store::mirror_state state;
  };
  struct written {
    std::string fault;
  };
  /// Of the commits that no page has been asked for.
  struct gathering {
    time_point first;
    time_point last;
  };

  void start() override;
  bool receive(const message& content) override;
  void on_feed_moved(const feed_moved& news);
  void on_followed(const store_followed&);
  void on_opened(opened& result);
  void on_page(store::mirror_page& page);
  void on_written(written& result);
  void on_refusal(refusal& refused);
  void on_ask(const ask_mirror&);

  time_point next_step() const;
  void step();
  void fail(std::string fault);
  mirror_status status() const;
  void report();

  std::unique_ptr<store::mirror_database> database_;
  std::string server_;
  address collector_;

  bool greeted_ = false;
  /// It waits for the reader or the database.
  bool busy_ = true;
  bool connected_ = false;
  /// As of the last page, the database had everything.
  bool complete_ = false;
  store::mirror_position position_;
  std::shared_ptr<const store::mirror_page> writing_;
  row_watch watch_;

  std::uint64_t newest_seq_ = 0;
  std::optional<std::int64_t> behind_since_;
  std::string fault_;

  std::optional<gathering> gathering_;
  duration retry_delay_ = first_retry;
  time_point retry_at_;
  time_point next_beat_;
  time_point next_report_;
};

}  // namespace troupe::actors::mirror
