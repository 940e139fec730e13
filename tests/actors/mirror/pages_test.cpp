// Scripted servers and a real PostgreSQL. The test carries the pages, so it decides when and how much.
#include <fmt/format.h>

#include <boost/test/unit_test.hpp>
#include <limits>
#include <random>

#include "actors/mirror/row_watch.hpp"
#include "actors/protocol/mirror_pages.hpp"
#include "actors/queue/state/keys.hpp"
#include "runtime/classad/json.hpp"
#include "store/mirror/copy_lines.hpp"
#include "store/mirror/session.hpp"
#include "tests/kit/pool.hpp"
#include "tests/mirror/postgres/server.hpp"

using namespace troupe;
using namespace troupe::testing;
namespace keys = actors::queue::keys;

BOOST_AUTO_TEST_SUITE(mirror_pages)

store::mirror_session session_of(const test_database& database, const std::string& server) {
  return {store::postgres({database.url(), "the URL"}, patience), server};
}

std::string failure_of(const std::function<void()>& attempt) {
  try {
    attempt();
  } catch (const std::runtime_error& fault) {
    return fault.what();
  }
  return "no failure";
}

/// Does the mirror actor's part. It keeps nothing between pages but the connection.
struct carrier {
  explicit carrier(const test_database& database) : session(session_of(database, "one")) {}

  /// After each start of the server.
  static void greet(pool& site) {
    site.settle();
    site.ask(actors::names::reader, actors::follow_store{});
    site.settle();
  }

  store::mirror_page carry_page(pool& site, std::size_t rows) {
    const store::mirror_state known = session.state();
    actors::mirror::row_watch watch(known.unsettled);
    watch.begin_round();
    auto page = site.call<store::mirror_page>(actors::read_mirror_page{known.position, watch.take(100), rows},
                                              actors::names::reader);
    session.write(page);
    return page;
  }

  /// Returns whether it took a snapshot.
  bool catch_up(pool& site, std::size_t rows = 7) {
    site.settle();
    for (bool copied = false;;) {
      const store::mirror_page page = carry_page(site, rows);
      copied = copied || page.copied_from;
      if (page.complete) return copied;
    }
  }

  store::mirror_session session;
};

struct mirrored_pool {
  explicit mirrored_pool(std::string_view knobs = "") : site(knobs) { carrier::greet(site); }

  void check_tables() {
    const auto listed = [](const std::vector<classad::ad>& ads) {
      std::vector<std::string> lines(ads.size());
      std::ranges::transform(ads, lines.begin(), [](const classad::ad& job) {
        return fmt::format("{}|{}|{}|{}", *job.integer("ClusterId"), *job.integer("ProcId"),
                           *job.integer("JobStatus"), job.integer("JobPrio").value_or(0));
      });
      return fmt::format("{}", fmt::join(lines, "\n"));
    };
    const std::string columns = "SELECT cluster_id, proc_id, status, coalesce(ad ->> 'JobPrio', '0') FROM ";
    BOOST_TEST(database.ask(columns + "jobs ORDER BY 1, 2") == listed(site.queue()));
    BOOST_TEST(database.ask(columns + "history ORDER BY number DESC") == listed(site.history()));
  }

  /// With the node off.
  void replace_disk(const memory_store::contents& wanted) {
    store::batch changes;
    for (const auto& [key, value] : site.store.disk()) changes.erase(key);
    for (const auto& [key, value] : wanted) changes.put(key, value);
    site.store.commit(std::move(changes), [](const std::string&) {});
    site.store.sync();
  }

  test_database database;
  pool site;
  carrier mirror{database};
};

BOOST_AUTO_TEST_CASE(random_commands_and_crashes_leave_the_tables_equal_to_the_queue) {
  for (const char* knobs : {"", "EVENT_FEED_MAX_BYTES = 2000"}) {
    mirrored_pool all(knobs);
    pool& site = all.site;
    site.host.usual = {.runs_for = 100s};
    std::mt19937 random(5);
    int clusters = site.submit("queue 30");
    for (int step = 0; step < 150; ++step) {
      const std::string some = std::to_string(1 + random() % static_cast<unsigned>(clusters));
      switch (random() % 9) {
        case 0:
          clusters = site.submit(fmt::format("queue {}", 1 + random() % 12));
          break;
        case 1:
          site.hold(some);
          break;
        case 2:
          site.release("all");
          break;
        case 3:
          site.remove(some + ".1");
          break;
        case 4:
          site.edit(some, "jobprio", std::to_string(step));
          break;
        case 5:
          site.pass(70s);
          break;
        case 6:
          site.crash(role::schedd);
          site.pass(2s);
          carrier::greet(site);
          break;
        default:
          all.mirror.carry_page(site, 1 + random() % 20);
      }
    }
    all.mirror.catch_up(site);
    all.check_tables();
    BOOST_TEST(all.database.ask("SELECT sum(runs), sum(wall_seconds) FROM usage") ==
               all.database.ask("SELECT count(ended), date_part('epoch', sum(ended - started)) FROM runs"));
    BOOST_TEST(all.database.ask("SELECT count(*) FROM runs WHERE outcome = 'terminated'") ==
               all.database.ask("SELECT count(*) FROM history WHERE status = 4"));
  }
}

BOOST_FIXTURE_TEST_CASE(a_job_is_in_one_table_after_every_page, mirrored_pool) {
  site.submit("requirements = false\nqueue 20");
  mirror.catch_up(site);
  site.remove("all");
  for (bool complete = false; !complete;) {
    complete = mirror.carry_page(site, 3).complete;
    BOOST_TEST(database.ask("SELECT count(*), count(DISTINCT proc_id) FROM "
                            "(SELECT proc_id FROM jobs UNION ALL SELECT proc_id FROM history) t") == "20|20");
  }
  BOOST_TEST(database.ask("SELECT count(*) FROM jobs") == "0");
}

BOOST_AUTO_TEST_CASE(runs_are_charged_to_their_group_and_days) {
  mirrored_pool all("GROUP_NAMES = physics\nGROUP_QUOTA_physics = 4");
  pool& site = all.site;
  site.pass(std::chrono::seconds(86400 - site.unix_time() % 86400) - 1h);
  site.host.scripts[{1, 0}] = {{.runs_for = 10min, .exit_code = 3}, {.runs_for = 2h}};
  site.submit("request_cpus = 2\nmax_retries = 1\naccounting_group = physics\nqueue");
  site.pass(30min);
  all.mirror.catch_up(site);
  const std::string runs =
      "SELECT owner, accounting_group, cpus, machine <> '', ended - started, outcome, exit_code FROM runs "
      "ORDER BY seq";
  BOOST_TEST(all.database.ask(runs) == "ada|physics|2|t|00:10:00|requeued|3\nada|physics|2|t|||");
  site.drain();
  all.mirror.catch_up(site);
  BOOST_TEST(all.database.ask(runs) ==
             "ada|physics|2|t|00:10:00|requeued|3\nada|physics|2|t|02:00:00|terminated|0");
  BOOST_TEST(all.database.ask(
                 "SELECT accounting_group, runs, round(wall_seconds / 60.0), round(core_seconds / 60.0) "
                 "FROM usage ORDER BY day") == "physics|1|60|120\nphysics|1|70|140");
}

BOOST_AUTO_TEST_CASE(a_snapshot_mends_the_jobs_and_recovers_their_last_runs) {
  mirrored_pool all("EVENT_FEED_MAX_BYTES = 1000");
  pool& site = all.site;
  site.host.usual = {.runs_for = 1min};
  site.submit("queue 50");
  site.pass(10s);
  all.mirror.catch_up(site);
  site.pass(10min);
  BOOST_TEST(all.mirror.catch_up(site));
  all.check_tables();
  site.drain();
  all.mirror.catch_up(site);
  BOOST_TEST(all.database.ask("SELECT outcome, count(*), count(DISTINCT proc_id) FROM runs GROUP BY 1") ==
             "terminated|50|50");
  BOOST_TEST(all.database.ask("SELECT sum(runs), sum(wall_seconds) FROM usage") == "50|3000");
}

BOOST_FIXTURE_TEST_CASE(jobs_whose_history_was_trimmed_leave_too, mirrored_pool) {
  site.submit("requirements = false\nqueue 3");
  mirror.catch_up(site);
  site.remove("1.0");
  site.remove("1.1");
  store::batch retention;
  retention.erase(keys::numbered(keys::kind::history, 1));
  site.store.commit(std::move(retention), [](const std::string&) {});
  BOOST_TEST(mirror.catch_up(site));
  BOOST_TEST(database.ask("SELECT j.proc_id, h.proc_id FROM jobs j, history h") == "2|1");
}

BOOST_FIXTURE_TEST_CASE(a_change_without_an_event_arrives, mirrored_pool) {
  site.host.usual = {.runs_for = 1h, .ignores_soft_kill = true};
  site.submit("queue");
  site.pass(1s);
  mirror.catch_up(site);
  site.remove("1.0");
  BOOST_TEST(site.feed("1.0") == "submitted started");
  mirror.catch_up(site);
  BOOST_TEST(database.ask("SELECT status FROM jobs") == "3");
}

BOOST_AUTO_TEST_CASE(jobs_that_shared_an_id_stay_apart) {
  mirrored_pool all("SCHEDD_CLUSTER_MAXIMUM_VALUE = 2");
  for (int round = 0; round < 5; ++round) {
    all.site.submit("queue");
    all.site.drain();
  }
  all.site.submit("hold = true\nqueue");
  all.mirror.catch_up(all.site, 2);
  all.check_tables();
  BOOST_TEST(all.database.ask("SELECT count(*), count(DISTINCT cluster_id) FROM runs") == "5|2");
}

BOOST_FIXTURE_TEST_CASE(a_restart_goes_on_but_a_restored_or_new_store_starts_over, mirrored_pool) {
  const auto restart_with = [&](const memory_store::contents& disk) {
    site.power_off();
    replace_disk(disk);
    site.restart();
    site.pass(5s);
    carrier::greet(site);
  };
  site.submit("queue 2");
  site.drain();
  const memory_store::contents backup = site.store.disk();
  site.submit("hold = true\nqueue 3");
  mirror.catch_up(site);
  restart_with(memory_store::contents(site.store.disk()));
  BOOST_TEST(!mirror.catch_up(site));

  // By the time that the mirror looks, the restored store has passed its position.
  restart_with(backup);
  site.submit("hold = true\npriority = 7\nqueue 1");
  site.submit("hold = true\nqueue 9");
  BOOST_TEST(mirror.catch_up(site));
  check_tables();
  BOOST_TEST(database.ask("SELECT sum(runs) FROM usage") == "2");

  restart_with({});
  site.submit("queue");
  site.drain();
  BOOST_TEST(mirror.catch_up(site));
  BOOST_TEST(
      database.ask(
          "SELECT (SELECT count(*) FROM jobs), count(*), (SELECT sum(runs) FROM usage) FROM history") ==
      "0|3|3");
}

BOOST_FIXTURE_TEST_CASE(no_secret_reaches_the_database, mirrored_pool) {
  site.submit("hold = true\nenvironment = KEY=hunter2\nqueue 2");
  site.submit(
      "hold = true\nenvironment = KEY=hunter2-$(Process)\ntransfer_input_files = "
      "https://hunter2@example.org/a\nqueue 2");
  site.remove("2.1");
  const store::mirror_page page = mirror.carry_page(site, 100);
  const std::string sent = cluster_lines(page) + job_lines(page, page.jobs) + job_lines(page, page.history);
  BOOST_TEST(page.jobs.size() + page.history.size() == 4U);
  BOOST_TEST(sent.find("hunter2") == std::string::npos);
}

/// A whole snapshot of one job, 1.0, whose serial is given.
store::mirror_page page_with_job(std::uint64_t serial, classad::ad own) {
  store::mirror_page page;
  const classad::ad& cluster =
      page.clusters[serial] = {{"ClusterId", 1}, {"Owner", "ada"}, {"QDate", 1000}, {"Note", 1}};
  own.set_parent(std::make_shared<const classad::ad>(cluster));
  page.jobs.push_back({{serial, 0}, std::move(own)});
  return page;
}

BOOST_AUTO_TEST_CASE(any_bytes_and_numbers_are_data) {
  using namespace std::string_literals;
  test_database database;
  auto session = session_of(database, "it's");
  std::string every_byte;
  for (int code = 0; code < 256; ++code) every_byte += static_cast<char>(code);
  const std::vector<std::string> texts{every_byte,
                                       "a\0b"s,
                                       "\\u0000",
                                       "\xff\xfe",
                                       "\xed\xa0\x80",
                                       "\\.\n\\N\t\r",
                                       "'); DROP TABLE jobs; --",
                                       "/Expr(1)/",
                                       "\xe4\xb8\x96",
                                       std::string(600, 'x') + "\xe4\xb8"};
  std::vector<classad::expr> values{std::numeric_limits<double>::infinity(),
                                    1.7e308,
                                    5e-324,
                                    std::numeric_limits<std::int64_t>::min(),
                                    classad::value::error(),
                                    classad::parse_expr(std::string(400, '{') + std::string(400, '}'))};
  for (const std::string& text : texts) {
    values.emplace_back(text);
    values.emplace_back(classad::value(std::vector<classad::expr>{text}));
  }
  for (std::size_t at = 0; at < values.size(); ++at) {
    const std::string& text = texts[at % texts.size()];
    store::mirror_page page = page_with_job(1, {{"NOTE", values[at]},
                                                {text, classad::value(classad::ad{{text, 1}})},
                                                {"Owner", text},
                                                {"AccountingGroup", text + ".ada"},
                                                {"ExitCode", values[at]},
                                                {"JobCurrentStartExecutingDate", values[at]},
                                                {"CpusProvisioned", values[at]}});
    page.copied_from.emplace();
    page.events = {{2 * at + 1, 1000, 1, {1, 0}, text, "started", text},
                   {.seq = 2 * at + 2, .time = 1001, .serial = 1, .kind = "held", .reason = text}};
    session.write(page);
    const classad::ad back = classad::parse_json_ad(database.ask("SELECT ad FROM jobs"));
    BOOST_TEST((*back.find("Note") == values[at]), to_string(values[at]));
    BOOST_TEST(database.ask("SELECT ad ? 'NOTE' FROM jobs") == "f");
  }
  session.write(page_with_job(1, {{"Large", std::string(store::most_mirrored_ad_bytes, 'x')}, {"Small", 1}}));
  BOOST_TEST(database.ask("SELECT ad ? 'Large', ad -> 'Small', ad -> 'MirrorTruncated' FROM jobs") ==
             "f|1|true");
}

BOOST_AUTO_TEST_CASE(a_moved_job_ends_up_at_its_target_in_either_order) {
  for (const bool origin_first : {true, false}) {
    test_database database;
    auto origin = session_of(database, "origin");
    auto target = session_of(database, "target");
    origin.write(page_with_job(4, {}));
    const store::mirror_page left{.gone = {{4, 0}}};
    if (origin_first) origin.write(left);
    target.write(page_with_job(4, {}));
    if (!origin_first) origin.write(left);
    BOOST_TEST(database.ask("SELECT server, cluster_id FROM jobs") == "target|1");
  }
}

BOOST_FIXTURE_TEST_CASE(a_page_that_fails_leaves_nothing, mirrored_pool) {
  site.submit("queue 3");
  site.drain();
  database.ask("ALTER TABLE mirrors ADD CONSTRAINT stuck CHECK (seq = 0)");
  BOOST_CHECK_THROW(mirror.carry_page(site, 100), std::runtime_error);
  BOOST_TEST(database.ask("SELECT (SELECT count(*) FROM history), count(*) FROM usage") == "0|0");
}

BOOST_AUTO_TEST_CASE(a_database_that_will_not_do_is_refused) {
  test_database database;
  const auto first = session_of(database, "one");
  BOOST_TEST(failure_of([&] { session_of(database, "one"); }).starts_with("another session writes for one"));
  database.ask("UPDATE mirror_schema SET version = 99");
  BOOST_TEST(failure_of([&] { session_of(database, "two"); }).starts_with("its schema has version 99"));
  const test_database latin("TEMPLATE template0 ENCODING 'LATIN1'");
  BOOST_TEST(failure_of([&] { session_of(latin, "one"); }).starts_with("its encoding is LATIN1"));
}

BOOST_AUTO_TEST_CASE(a_bad_url_is_not_quoted) {
  for (const char* url :
       {"postgresql://u:hunter%zz@localhost/d", "postgresql://u:a@hunter@localhost/d",
        "mysql://u:hunter@localhost", "postgresql://u:hunter/2@localhost/d", "password=a hunter"}) {
    const std::string cause = failure_of([&] { std::ignore = store::postgres_url(url, "The URL"); });
    BOOST_TEST(cause.starts_with("The URL must read"), url);
    BOOST_TEST(cause.find("hunter") == std::string::npos);
  }
}

BOOST_AUTO_TEST_SUITE_END()
