#pragma once

#include <string>

#include "store/mirror/page.hpp"

// A page as lines for COPY. Whatever bytes a job holds, PostgreSQL accepts them.
namespace troupe::store {

/// Of a larger ad, the largest attributes are left out, and `MirrorTruncated` is true.
inline constexpr std::size_t most_mirrored_ad_bytes = std::size_t{4} << 20;

/// The temporary tables that take the lines.
inline constexpr const char* staging_tables = R"(
CREATE TEMPORARY TABLE new_clusters (serial bigint, ad jsonb) ON COMMIT DELETE ROWS;
CREATE TEMPORARY TABLE new_jobs (
  serial bigint, proc_id integer, cluster_id integer, status integer, owner text, accounting_group text,
  submitted bigint, started bigint, entered_status bigint, exit_code integer, number bigint, unsettled boolean,
  ad jsonb) ON COMMIT DELETE ROWS;
CREATE TEMPORARY TABLE new_history (LIKE new_jobs) ON COMMIT DELETE ROWS;
CREATE TEMPORARY TABLE gone_jobs (serial bigint, proc_id integer) ON COMMIT DELETE ROWS;
CREATE TEMPORARY TABLE new_events (
  seq bigint, time bigint, serial bigint, proc_id integer, cluster_id integer, owner text, kind text, machine text,
  cpus integer, exit_code integer, exit_signal integer, reason text) ON COMMIT DELETE ROWS;
ALTER TABLE new_clusters ALTER ad SET STORAGE EXTERNAL, SET (toast_tuple_target = 8160);
)";

std::string cluster_lines(const mirror_page& page);
/// Each has only what its job adds to its cluster's ad.
std::string job_lines(const mirror_page& page, const std::vector<mirror_row>& rows);
std::string key_lines(const std::vector<row_key>& keys);
std::string event_lines(const std::vector<run_event>& events);

}  // namespace troupe::store
