#include "store/mirror/session.hpp"

#include <fmt/format.h>

#include <limits>
#include <stdexcept>

#include "runtime/system/text.hpp"
#include "store/mirror/copy_lines.hpp"
#include "store/mirror/schema.hpp"

// In each statement $1 is the server, and $2 its store. The staging tables have no statistics, so the
// statements leave the planner no bad choice: large tables are only probed by key, and small ones are only
// hashed.
namespace troupe::store {
namespace {

/// The keepalives free the lock of a server whose machine has vanished.
constexpr const char* session_settings = R"(
SET TimeZone = 'UTC'; SET jit = off; SET enable_nestloop = off; SET work_mem = '32MB'; SET temp_buffers = '32MB';
SET default_transaction_isolation = 'read committed'; SET statement_timeout = 0;
SET tcp_keepalives_idle = 20; SET tcp_keepalives_interval = 5; SET tcp_user_timeout = 60000)";

/// Held until the session ends, and so until its last transaction has committed or failed. The next holder
/// therefore reads a position that is final.
constexpr const char* lock_server = R"(
SELECT pg_try_advisory_lock(('x' || left(encode(sha256(
  convert_to(current_schema() || ' ' || $1, 'UTF8')), 'hex'), 16))::bit(64)::bigint))";

constexpr const char* insert_history = R"(
INSERT INTO history (server, cluster_id, proc_id, status, owner, accounting_group, submitted, started, ended,
                     exit_code, ad, store, serial, number)
SELECT $1, cluster_id, proc_id, status, owner, accounting_group, to_timestamp(submitted), to_timestamp(started),
       to_timestamp(entered_status), exit_code, c.ad || j.ad, $2, serial, number
FROM new_history j JOIN new_clusters c USING (serial)
ON CONFLICT DO NOTHING)";

constexpr const char* delete_departed = R"(
DELETE FROM jobs WHERE ctid = ANY (ARRAY(
  SELECT (SELECT ctid FROM jobs j WHERE (j.serial, j.proc_id, j.server) = (g.serial, g.proc_id, $1))
  FROM (SELECT serial, proc_id FROM new_history UNION ALL TABLE gone_jobs) g)))";

constexpr const char* delete_range = R"(
DELETE FROM jobs WHERE server = $1 AND (serial, proc_id) >= ($2, $3) AND (serial, proc_id) < ($4, $5))";

constexpr const char* upsert_jobs = R"(
INSERT INTO jobs (server, cluster_id, proc_id, status, owner, accounting_group, submitted, started, entered_status,
                  ad, serial, unsettled)
SELECT $1, cluster_id, proc_id, status, owner, accounting_group, to_timestamp(submitted), to_timestamp(started),
       to_timestamp(entered_status), c.ad || j.ad, serial, unsettled
FROM new_jobs j JOIN new_clusters c USING (serial)
ON CONFLICT (serial, proc_id, server) DO UPDATE SET
  (cluster_id, status, owner, accounting_group, submitted, started, entered_status, ad, unsettled) =
  (excluded.cluster_id, excluded.status, excluded.owner, excluded.accounting_group, excluded.submitted,
   excluded.started, excluded.entered_status, excluded.ad, excluded.unsettled))";

/// A job's next event ends its run. A run that has ended is charged to each day for its seconds on that day.
constexpr const char* apply_events = R"(
WITH closed AS (
  UPDATE runs r SET (ended, outcome, exit_code, exit_signal, reason) =
    (greatest(to_timestamp(e.time), r.started), coalesce(nullif(e.kind, 'started'), 'evicted'),
     e.exit_code, e.exit_signal, nullif(e.reason, ''))
  FROM (SELECT DISTINCT ON (serial, proc_id) * FROM new_events ORDER BY serial, proc_id, seq) e
  WHERE r.server = $1 AND r.outcome IS NULL AND (r.serial, r.proc_id) = (e.serial, e.proc_id)
  RETURNING r.*),
begun AS (
  INSERT INTO runs (server, cluster_id, proc_id, owner, accounting_group, machine, cpus, started, ended, outcome,
                    exit_code, exit_signal, reason, store, serial, seq)
  SELECT $1, cluster_id, proc_id, owner,
         coalesce((SELECT accounting_group FROM jobs j
                   WHERE (j.serial, j.proc_id, j.server) = (e.serial, e.proc_id, $1)),
                  (SELECT accounting_group FROM history h
                   WHERE (h.cluster_id, h.proc_id, h.store, h.serial) = (e.cluster_id, e.proc_id, $2, e.serial)
                   ORDER BY submitted DESC LIMIT 1), ''),
         machine, cpus, to_timestamp(time), to_timestamp(CASE WHEN next_time < time THEN time ELSE next_time END),
         replace(next_kind, 'started', 'evicted'), next_code, next_signal, nullif(next_reason, ''), $2, serial, seq
  FROM (SELECT *, lead(time) OVER job AS next_time,
               lead(kind) OVER job AS next_kind, lead(exit_code) OVER job AS next_code,
               lead(exit_signal) OVER job AS next_signal, lead(reason) OVER job AS next_reason
        FROM new_events WINDOW job AS (PARTITION BY serial, proc_id ORDER BY seq)) e
  WHERE kind = 'started'
  ON CONFLICT DO NOTHING RETURNING *)
INSERT INTO usage AS u (day, owner, accounting_group, server, runs, wall_seconds, core_seconds)
SELECT day::date, owner, accounting_group, $1, count(*) FILTER (WHERE day::date = ended::date),
       sum(seconds), sum(seconds * cpus)
FROM (TABLE closed UNION ALL TABLE begun) r,
     generate_series(date_trunc('day', started), ended, '1 day') day,
     date_part('epoch', least(ended, day + '1 day') - greatest(started, day)) seconds
GROUP BY day, owner, accounting_group
ON CONFLICT (day, owner, accounting_group, server) DO UPDATE SET (runs, wall_seconds, core_seconds) =
  (u.runs + excluded.runs, u.wall_seconds + excluded.wall_seconds, u.core_seconds + excluded.core_seconds))";

/// After events were lost, each job's ad still tells of its last run. Those that `runs` lacks become events.
constexpr const char* recover_events = R"(
WITH known AS (
  SELECT cluster_id, proc_id, serial, owner, status, submitted, started, entered_status, NULL AS exit_code, ad
  FROM jobs WHERE server = $1
  UNION ALL
  SELECT cluster_id, proc_id, serial, owner, status, submitted, started, ended, exit_code, ad
  FROM history WHERE server = $1 AND store = $2),
missing AS MATERIALIZED (
  SELECT cluster_id, proc_id, serial, owner, status, started, entered_status, exit_code,
         left(coalesce(ad ->> 'RemoteHost', ad ->> 'LastRemoteHost', ''), 500) AS machine,
         coalesce(substring(ad ->> 'CpusProvisioned' FROM '^[0-9]{1,6}$')::integer, 1) AS cpus,
         substring(ad ->> 'LastRemoteWallClockTime' FROM '^[0-9]{1,9}')::integer * interval '1 s' AS took
  FROM known j
  WHERE started >= submitted AND coalesce(
    (SELECT bool_and(server = $1 AND outcome IS NOT DISTINCT FROM 'unknown') FROM runs r
     WHERE (r.cluster_id, r.proc_id, r.started) = (j.cluster_id, j.proc_id, j.started)),
    started >= (SELECT current_as_of FROM mirrors WHERE server = $1), true)),
replaced AS (
  DELETE FROM runs WHERE server = $1 AND store = $2 AND outcome = 'unknown'
    AND (serial, proc_id, started) IN (SELECT serial, proc_id, started FROM missing))
INSERT INTO new_events
SELECT 0, date_part('epoch', started), serial, proc_id, cluster_id, owner, 'started', machine, cpus,
       NULL, NULL::integer, ''
FROM missing
UNION ALL
SELECT 1, date_part('epoch', least(entered_status, started + took)), serial, proc_id, cluster_id, owner,
       CASE status WHEN 4 THEN 'terminated' ELSE 'evicted' END, '', 0, exit_code, NULL, ''
FROM missing WHERE status <> 2 OR started < entered_status)";

constexpr const char* update_position = R"(
UPDATE mirrors SET (store, life, seq, next_history, newest_seq, copy_serial, copy_proc, current_as_of) =
  ($2, $3, $4, $5, $6, nullif($7, '')::bigint, nullif($8, '')::integer,
   coalesce(to_timestamp(nullif($9, '')::bigint), current_as_of))
WHERE server = $1 RETURNING pg_notify('troupe_mirror', server))";

row_key key_in(const std::string& serial, const std::string& proc) {
  return {std::stoull(serial), std::stoi(proc)};
}

}  // namespace

mirror_session::mirror_session(postgres connection, std::string server)
    : database_(std::move(connection)), server_(std::move(server)) {
  database_.run_script(session_settings);
  install_mirror_schema(database_);
  if (database_.query(lock_server, {server_}).at(0).at(0) != "t") {
    throw std::runtime_error(fmt::format(
        "another session writes for {}; if that lasts, give each server its own SCHEDD_NAME", server_));
  }
  database_.run_script(staging_tables);
  database_.query("INSERT INTO mirrors (server) VALUES ($1) ON CONFLICT DO NOTHING", {server_});
}

mirror_state mirror_session::state() {
  const postgres::row stored = database_
                                   .query(
                                       "SELECT store, life, seq, next_history, copy_serial, copy_proc, "
                                       "date_part('epoch', current_as_of)::bigint "
                                       "FROM mirrors WHERE server = $1",
                                       {server_})
                                   .at(0);
  mirror_state found{
      {std::stoll(stored[0]), std::stoll(stored[1]), std::stoull(stored[2]), std::stoull(stored[3])},
      to_integer(stored[6])};
  if (!stored[4].empty()) found.position.copy_from = key_in(stored[4], stored[5]);
  for (const auto& row :
       database_.query("SELECT serial, proc_id FROM jobs WHERE server = $1 AND unsettled", {server_}))
    found.unsettled.push_back(key_in(row[0], row[1]));
  return found;
}

void mirror_session::write(const mirror_page& page) {
  database_.run_script("BEGIN");
  write_jobs(page);
  write_runs(page);
  write_position(page);
  database_.run_script("COMMIT");
}

void mirror_session::write_jobs(const mirror_page& page) {
  if (!page.clusters.empty()) database_.copy_into("new_clusters", cluster_lines(page));
  if (!page.history.empty()) {
    database_.copy_into("new_history", job_lines(page, page.history));
    database_.query(insert_history, {server_, std::to_string(page.position.store)});
  }
  if (!page.gone.empty()) database_.copy_into("gone_jobs", key_lines(page.gone));
  if (!page.history.empty() || !page.gone.empty()) database_.query(delete_departed, {server_});
  if (const auto& from = page.copied_from) {
    const row_key to = page.position.copy_from.value_or(row_key{std::numeric_limits<std::int64_t>::max(), 0});
    database_.query(delete_range, {server_, std::to_string(from->serial), std::to_string(from->proc),
                                   std::to_string(to.serial), std::to_string(to.proc)});
  }
  if (!page.jobs.empty()) {
    database_.copy_into("new_jobs", job_lines(page, page.jobs));
    database_.query(upsert_jobs, {server_});
  }
}

void mirror_session::write_runs(const mirror_page& page) {
  const std::vector<std::string> source{server_, std::to_string(page.position.store)};
  if (page.lost_events)
    database_.query("UPDATE runs SET outcome = 'unknown' WHERE server = $1 AND outcome IS NULL", {server_});
  if (!page.events.empty()) {
    database_.copy_into("new_events", event_lines(page.events));
    database_.query(apply_events, source);
  }
  if (page.copied_from && !page.position.copy_from) {
    database_.run_script("DELETE FROM new_events");
    database_.query(recover_events, source);
    database_.query(apply_events, source);
  }
}

void mirror_session::write_position(const mirror_page& page) {
  using std::to_string;
  const mirror_position& end = page.position;
  const auto updated = database_.query(
      update_position,
      {server_, to_string(end.store), to_string(end.life), to_string(end.seq), to_string(end.next_history),
       to_string(page.newest_seq), end.copy_from ? to_string(end.copy_from->serial) : "",
       end.copy_from ? to_string(end.copy_from->proc) : "",
       page.current_as_of ? to_string(*page.current_as_of) : ""});
  if (updated.empty()) throw std::runtime_error("its row in `mirrors` was deleted, so it starts over");
}

}  // namespace troupe::store
