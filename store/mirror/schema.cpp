#include "store/mirror/schema.hpp"

#include <fmt/format.h>

#include <array>
#include <stdexcept>

namespace troupe::store {
namespace {

/// Step N takes version N to N + 1. A released step never changes.
constexpr std::array schema_steps{R"(
CREATE TABLE mirror_schema (version integer NOT NULL);
INSERT INTO mirror_schema VALUES (0);

CREATE TABLE mirrors (
  server text COLLATE "C" PRIMARY KEY,
  current_as_of timestamptz,
  newest_seq bigint NOT NULL DEFAULT 0,
  store bigint NOT NULL DEFAULT 0,
  life bigint NOT NULL DEFAULT 0,
  seq bigint NOT NULL DEFAULT 0,
  next_history bigint NOT NULL DEFAULT 1,
  copy_serial bigint,
  copy_proc integer);

CREATE VIEW mirror_lag AS
SELECT server, current_as_of, date_trunc('second', now()) - current_as_of AS lag,
       newest_seq - seq AS events_behind, copy_serial IS NOT NULL AS in_snapshot
FROM mirrors;

-- These rows are rewritten too often for compression to pay.
CREATE TABLE jobs (
  server text COLLATE "C" NOT NULL,
  cluster_id integer NOT NULL,
  proc_id integer NOT NULL,
  status integer NOT NULL,
  owner text NOT NULL,
  accounting_group text NOT NULL,
  submitted timestamptz NOT NULL,
  started timestamptz,
  entered_status timestamptz NOT NULL,
  ad jsonb NOT NULL,
  serial bigint NOT NULL,
  unsettled boolean NOT NULL,
  PRIMARY KEY (serial, proc_id, server)) WITH (toast_tuple_target = 8160);
CREATE INDEX jobs_by_id ON jobs (cluster_id, proc_id);

CREATE TABLE history (
  server text COLLATE "C" NOT NULL,
  cluster_id integer NOT NULL,
  proc_id integer NOT NULL,
  status integer NOT NULL,
  owner text NOT NULL,
  accounting_group text NOT NULL,
  submitted timestamptz NOT NULL,
  started timestamptz,
  ended timestamptz NOT NULL,
  exit_code integer,
  ad jsonb NOT NULL,
  store bigint NOT NULL,
  serial bigint NOT NULL,
  number bigint NOT NULL,
  PRIMARY KEY (cluster_id, proc_id, submitted, store, serial, server));
CREATE INDEX history_by_end ON history (ended, number);
CREATE INDEX history_by_owner ON history (owner, ended, number);

CREATE TABLE runs (
  server text COLLATE "C" NOT NULL,
  cluster_id integer NOT NULL,
  proc_id integer NOT NULL,
  owner text NOT NULL,
  accounting_group text NOT NULL,
  machine text NOT NULL,
  cpus integer NOT NULL,
  started timestamptz NOT NULL,
  ended timestamptz,
  outcome text,
  exit_code integer,
  exit_signal integer,
  reason text,
  store bigint NOT NULL,
  serial bigint NOT NULL,
  seq bigint NOT NULL,
  PRIMARY KEY (cluster_id, proc_id, started, store, seq, server));
CREATE INDEX runs_going_on ON runs (server) WHERE outcome IS NULL;

CREATE TABLE usage (
  day date NOT NULL,
  owner text NOT NULL,
  accounting_group text NOT NULL,
  server text COLLATE "C" NOT NULL,
  runs bigint NOT NULL,
  wall_seconds bigint NOT NULL,
  core_seconds bigint NOT NULL,
  PRIMARY KEY (day, owner, accounting_group, server));
)"};

std::size_t schema_version(postgres& database) {
  if (database.query("SELECT to_regclass('mirror_schema')").at(0).at(0).empty()) return 0;
  const std::size_t version =
      std::stoul(database.query("SELECT coalesce(max(version), 0) FROM mirror_schema").at(0).at(0));
  if (version > schema_steps.size()) {
    throw std::runtime_error(
        fmt::format("its schema has version {}, and this Troupe knows version {}; upgrade Troupe", version,
                    schema_steps.size()));
  }
  return version;
}

}  // namespace

void install_mirror_schema(postgres& database) {
  // Any other encoding lacks characters, and one job that has them would stop the mirror.
  const std::string encoding = database.query("SHOW server_encoding").at(0).at(0);
  if (encoding != "UTF8" && encoding != "SQL_ASCII")
    throw std::runtime_error(
        fmt::format("its encoding is {}; create the database with ENCODING 'UTF8'", encoding));

  // Servers that start together take turns. The number spells "troupe".
  database.run_script("BEGIN; SELECT pg_advisory_xact_lock(x'74726f757065'::bigint)");
  for (std::size_t version = schema_version(database); version < schema_steps.size(); ++version) {
    database.run_script(schema_steps.at(version));
    database.query("UPDATE mirror_schema SET version = $1", {std::to_string(version + 1)});
  }
  database.run_script("COMMIT");
}

void check_mirror_schema(postgres& database) {
  if (schema_version(database) < schema_steps.size())
    throw std::runtime_error("no queue server of this release has written to it yet");
}

}  // namespace troupe::store
